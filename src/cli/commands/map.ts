import { type Command, Option } from "commander";
import type { EventName } from "../../contract/events.ts";
import {
  lifecycle,
  loops,
  type MapEvent,
  type MapStage,
  type Placed,
  placedHooks,
} from "../../engine/map/lifecycle.ts";
import { lifecycleMermaid } from "../../engine/map/mermaid.ts";
import { lifecycleSvg } from "../../engine/map/svg.ts";
import { prepare } from "../../features/user-hooks/custom.ts";
import { describe, jsonOption } from "../command.ts";
import { hostHooks, type SettingsOptions, withSettingsOptions } from "../host-hooks.ts";
import { paint, print, printJson } from "../output.ts";
import { currentWorkspace } from "../workspace.ts";

interface Options extends SettingsOptions {
  format: "text" | "mermaid" | "svg";
  json?: boolean;
}

function printEvent({ event, blocks, hooks }: MapEvent, lead: string, under: string, when = ""): void {
  const name = event.padEnd(28 - lead.length);
  print(
    lead,
    when ? paint("bold", name) : blocks ? name : event,
    when,
    when && blocks ? ". " : "",
    paint("red", blocks ? `Can block: ${blocks}` : ""),
  );
  for (const hook of hooks) print(under, paint("cyan", `▸ ${hook}`));
}

function printLifecycle(stages: readonly MapStage[]): void {
  for (const stage of stages) {
    const isLast = stage === stages.at(-1);
    const spine = isLast ? " " : "│";
    printEvent(stage, "● ", `${spine}   `, stage.when);
    for (const other of stage.others) {
      const ends = other === stage.others.at(-1);
      printEvent(other, `${spine}  ${ends ? "└" : "├"} `, `${spine}  ${ends ? " " : "│"}   `);
    }
    const loop = loops.find(({ from }) => from === stage.event);
    if (!isLast) print("▼", paint("dim", loop ? `  or back to ${loop.to}, for the ${loop.label}` : ""));
  }
}

/** The user's own hooks, and a trusted project's. */
async function customHooks(): Promise<Placed[]> {
  const { policy, dirs } = await currentWorkspace();
  const hooks = (await prepare(policy, dirs)).flatMap((manifest) => manifest.hooks);
  return hooks.flatMap(({ name, on, watch }) =>
    Object.keys({ ...on, ...watch }).map((event) => ({ event: event as EventName, label: `tenterhook: ${name}` })),
  );
}

async function map(options: Options): Promise<void> {
  const placed = [...placedHooks(hostHooks(options).settings), ...(options.settings ? [] : await customHooks())];
  const stages = lifecycle(placed);
  if (options.json) printJson({ stages });
  else if (options.format === "text") printLifecycle(stages);
  else print((options.format === "svg" ? lifecycleSvg : lifecycleMermaid)(stages));
}

export default (command: Command): Command =>
  withSettingsOptions(
    describe(
      command,
      "Anyone's hooks",
      "Draw the lifecycle, with your hooks in place",
      "tenterhook map",
      "tenterhook map --format svg > hooks.svg",
    ),
  )
    .addOption(new Option("--format <format>", "how to draw it").choices(["text", "mermaid", "svg"]).default("text"))
    .option(...jsonOption)
    .action(map);
