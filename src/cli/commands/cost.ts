import type { Command } from "commander";
import { findProject } from "../../config/project.ts";
import type { HookEvent } from "../../contract/events.ts";
import { eventNames } from "../../contract/table.ts";
import { type Cost, costOf, type HandlerCost, typicalSession } from "../../engine/cost.ts";
import { withoutLiveSession } from "../../engine/simulate.ts";
import { readRecording, recordingFile, relocated } from "../../features/recorder/recording.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { clip, oneLine, plural } from "../../lib/text/text.ts";
import { describe, durationArgument, jsonOption, yesOption } from "../command.ts";
import { askToRun, hostHooks, type SettingsOptions, withSettingsOptions } from "../host-hooks.ts";
import { paint, print, printJson, printTable } from "../output.ts";

interface Options extends SettingsOptions {
  recording?: string | true;
  limit?: number;
  json?: boolean;
}

async function* recordedSession(named: string | undefined): AsyncGenerator<HookEvent> {
  const project = findProject(process.cwd());
  for await (const { event } of readRecording(recordingFile(named, dirsOf(process.env), project)))
    yield relocated(event, project);
}

const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

function rowOf({ event, matcher, type, handler, runs, ms, timedOut, background }: HandlerCost): string[] {
  const each = ms === undefined ? "not run" : `${timedOut ? "over " : ""}${ms.toFixed(1)}`;
  const sum = background ? "background" : ms === undefined ? "" : seconds(ms * runs);
  return [event, matcher ?? "", type, each, String(runs), sum, clip(oneLine(handler), 60)];
}

function printCost({ session, handlers, addedMs, modelCalls, warnings }: Cost): void {
  const headings = ["Event", "Matcher", "Kind", "ms each", "Runs", "In all", "Handler"].map((heading) =>
    paint("bold", heading),
  );
  if (handlers.length) printTable([headings, ...handlers.map(rowOf)]);
  else print("No hooks are configured.");
  const calls = modelCalls
    ? `at least ${plural(modelCalls, "model call")}, whose time is not counted`
    : "no model call";
  print(`\nTo a session of ${plural(session.toolCalls, "tool call")}, hooks add ${seconds(addedMs)} and ${calls}.`);
  for (const warning of warnings) print(paint("yellow", warning));
}

async function run(options: Options): Promise<void> {
  const { recording, limit: limitMs = 10_000 } = options;
  const hooks = hostHooks(options);
  await askToRun(hooks, eventNames, options.yes);
  const session = recording
    ? recordedSession(recording === true ? undefined : recording)
    : typicalSession(hooks.projectDir);
  const cost = await costOf(session, { ...hooks, env: withoutLiveSession(process.env), limitMs });
  cost.handlers.sort((a, b) => eventNames.indexOf(a.event) - eventNames.indexOf(b.event));
  if (options.json) printJson(cost);
  else printCost(cost);
}

export default (command: Command): Command =>
  withSettingsOptions(
    describe(
      command,
      "Anyone's hooks",
      "Run each hook, and add up what they cost a session of 200 tool calls",
      "tenterhook cost",
      "tenterhook cost --recording",
    ),
  )
    .option("--recording [file]", "price a recorded session; this project's newest by default")
    .option("--limit <time>", "end a hook that takes longer (default: 10s)", durationArgument)
    .option(...jsonOption)
    .option(...yesOption)
    .action(run);
