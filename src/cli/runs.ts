import type { Command } from "commander";
import { askHub } from "../features/hub/client.ts";
import { hubForPerson } from "../features/hub/connection.ts";
import { dirsOf } from "../lib/dirs.ts";
import { Failure, UsageError } from "../lib/errors.ts";
import type { Driver } from "../runs/drive.ts";
import { dollars } from "../runs/flags.ts";
import type { Order } from "../runs/orders.ts";
import { runIds } from "../runs/record.ts";
import type { InboxItem } from "../runs/table.ts";
import { durationArgument, jsonOption } from "./command.ts";
import { print, printJson, progress } from "./output.ts";
import { printResult } from "./result.ts";

export interface RunOptions {
  json?: boolean;
  timeout?: number;
  budget?: number;
}

export const withRunOptions = (command: Command): Command =>
  command
    .option("--timeout <time>", "end the run after this long, waits included", durationArgument)
    .option("--budget <dollars>", "end the run once it has cost this much in all", dollars)
    .option(...jsonOption);

export function driver(): Driver {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => stop.abort());
  return { env: process.env, signal: stop.signal, say: progress };
}

export function report(item: InboxItem | undefined, json: boolean | undefined): void {
  if (item?.status !== "verified" && item?.status !== "unchecked") process.exitCode = 1;
  if (!item) progress("The run stays parked. Pick it up with `tenterhook run --resume`.");
  else if (json) printJson(item);
  else printResult(item, { whole: true });
}

/** The run of this machine that an id begins. `ps` shows the start of a run's session, which begins its id too. */
export function findRun(wanted: string): string | undefined {
  const start = wanted.trim().toLowerCase().replaceAll("-", "").slice(0, 12);
  if (!start) throw new UsageError("Give a run's id, or its start. `tenterhook inbox` and `tenterhook ps` list them.");
  const [id, other] = runIds(dirsOf(process.env)).filter((each) => each.startsWith(start));
  if (other) throw new Failure(`More than one run starts with ${wanted}.`);
  return id;
}

/** Gives an order for another machine's run to the hub. */
export async function orderThroughHub(id: string, { action, text }: Order, json: boolean | undefined): Promise<void> {
  const hub = hubForPerson(dirsOf(process.env), process.env);
  if (!hub) throw new Failure(`There is no run ${id} on this machine. A run is kept for 30 days after its end.`);
  const path = `runs/${encodeURIComponent(id.trim().toLowerCase())}/${action}`;
  const run = await askHub(hub, path, ({ z }) => z.object({ id: z.string(), machine: z.string() }), { body: { text } });
  if (json) printJson(run);
  else print(`Passed on to run ${run.id}${run.machine && ` on ${run.machine}`}. Its result will come to the inbox.`);
}
