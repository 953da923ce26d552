import { text } from "node:stream/consumers";
import type { Command } from "commander";
import { dirsOf } from "../../lib/dirs.ts";
import { Failure, messageOf, UsageError } from "../../lib/errors.ts";
import { dollars } from "../../runs/flags.ts";
import { isAbandoned, unfinishedRuns } from "../../runs/record.ts";
import { type Driver, resumeRun, startRun } from "../../runs/run.ts";
import type { InboxItem } from "../../runs/table.ts";
import { describe, durationArgument, jsonOption } from "../command.ts";
import { printJson, progress } from "../output.ts";
import { printResult } from "../result.ts";
import { currentWorkspace } from "../workspace.ts";

interface Options {
  json?: boolean;
  name?: string;
  timeout?: number;
  budget?: number;
  resume?: string | true;
}

function driver(): Driver {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => stop.abort());
  return { env: process.env, signal: stop.signal, say: progress };
}

function report(item: InboxItem | undefined, json: boolean | undefined): void {
  if (item?.status !== "verified" && item?.status !== "unchecked") process.exitCode = 1;
  if (!item) progress("The run stays parked. Pick it up with `tenterhook run --resume`.");
  else if (json) printJson(item);
  else printResult(item, { whole: true });
}

function runsToResume(wanted: string | true): string[] {
  const dirs = dirsOf(process.env);
  const ids = unfinishedRuns(dirs).map(({ id }) => id);
  if (wanted === true) return ids.filter((id) => isAbandoned(dirs, id));
  const found = ids.filter((id) => id.startsWith(wanted.toLowerCase()));
  if (found.length === 1) return found;
  throw new Failure(
    found.length ? `More than one run starts with ${wanted}.` : `There is no unfinished run ${wanted}.`,
  );
}

async function resume(wanted: string | true, json: boolean | undefined): Promise<void> {
  const ids = runsToResume(wanted);
  if (!ids.length) progress("No run waits to be picked up.");
  const shared = driver();
  const failed = (error: unknown): void => {
    progress(messageOf(error));
    process.exitCode = 1;
  };
  await Promise.all(ids.map((id) => resumeRun(id, shared).then((item) => report(item, json), failed)));
}

export default (command: Command): Command =>
  describe(
    command,
    "Unattended runs",
    "Run Claude Code unattended, hold what it publishes, and deliver the result",
    'tenterhook run "Update the dependencies" --timeout 10h --budget 5 -- --permission-mode acceptEdits',
    "tenterhook run --resume",
  )
    .argument("[prompt]", "the task, or - to read it from stdin")
    .argument("[flags...]", "after --, flags for Claude Code")
    .option("--name <name>", "what the result is called")
    .option("--timeout <time>", "end the run after this long, waits for approval included", durationArgument)
    .option("--budget <dollars>", "end the run once it has cost this much", dollars)
    .option("--resume [id]", "pick up a run whose process is gone, or all of them")
    .option(...jsonOption)
    .action(async (given: string | undefined, hostFlags: string[], options: Options) => {
      const { json, name, timeout: timeoutMs, budget: budgetUsd } = options;
      if (options.resume) {
        if (given ?? name ?? timeoutMs ?? budgetUsd)
          throw new UsageError("A run is picked up with the prompt, limits and flags that it had.");
        return resume(options.resume, json);
      }
      const prompt = given === "-" ? await text(process.stdin) : given;
      if (!prompt?.trim() || /^--[\w-]+$/.test(prompt))
        throw new UsageError('Give a prompt: tenterhook run "<prompt>" [-- host flags].');
      if (hostFlags[0]?.startsWith("-") === false)
        throw new UsageError("Put the prompt in quotes, and the host's flags after --.");
      const { cwd, policy } = await currentWorkspace();
      if (policy.inert)
        progress(
          "This project's config is not trusted, so its gates and notifiers are off. Run `tenterhook trust` first.",
        );
      report(await startRun({ prompt, cwd, hostFlags, name, timeoutMs, budgetUsd }, driver()), json);
    });
