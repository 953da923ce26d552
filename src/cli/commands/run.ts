import { text } from "node:stream/consumers";
import type { Command } from "commander";
import { dirsOf } from "../../lib/dirs.ts";
import { messageOf, UsageError } from "../../lib/errors.ts";
import { isAbandoned, unfinishedRuns } from "../../runs/record.ts";
import { continueRun, type Limits, startRun } from "../../runs/run.ts";
import { describe } from "../command.ts";
import { progress } from "../output.ts";
import { driver, findRun, orderThroughHub, type RunOptions, report, withRunOptions } from "../runs.ts";
import { currentWorkspace } from "../workspace.ts";

interface Options extends RunOptions {
  name?: string;
  resume?: string | true;
  worktree?: boolean;
  allowReplies?: boolean;
}

async function resume(wanted: string | true, limits: Limits, json: boolean | undefined): Promise<void> {
  const dirs = dirsOf(process.env);
  const named = wanted === true ? undefined : findRun(wanted);
  if (wanted !== true && !named) return orderThroughHub(wanted, { action: "resume" }, json);
  const ids = named ? [named] : unfinishedRuns(dirs).flatMap(({ id }) => (isAbandoned(dirs, id) ? id : []));
  if (!ids.length) progress("No run has lost its process. To resume one that failed or was stopped, give its id.");
  const shared = driver();
  const failed = (error: unknown): void => {
    progress(messageOf(error));
    process.exitCode = 1;
  };
  await Promise.all(ids.map((id) => continueRun(id, limits, shared).then((item) => report(item, json), failed)));
}

export default (command: Command): Command =>
  withRunOptions(
    describe(
      command,
      "Unattended runs",
      "Run Claude Code unattended, hold what it publishes, and deliver the result",
      'tenterhook run "Update the dependencies" --timeout 10h --budget 5 -- --permission-mode acceptEdits',
      "tenterhook run --resume",
    ),
  )
    .argument("[prompt]", "the task, or - to read it from stdin")
    .argument("[flags...]", "after --, flags for Claude Code")
    .option("--name <name>", "what the result is called")
    .option("--worktree", "work in a worktree and branch of its own (the default beside another run)")
    .option("--no-worktree", "work in this checkout, even beside another run")
    .option("--allow-replies", "let the hub's approvers reply to it, stop it and resume it")
    .option("--resume [id]", "pick up a run that did not finish, or all whose process is gone")
    .action(async (given: string | undefined, hostFlags: string[], options: Options) => {
      const { json, name, worktree, allowReplies: replies } = options;
      const limits = { timeoutMs: options.timeout, budgetUsd: options.budget };
      if (options.resume) {
        if ((given ?? name ?? worktree ?? replies) !== undefined)
          throw new UsageError(
            "A run is picked up with the prompt and flags that it had. Only its limits can be changed.",
          );
        return resume(options.resume, limits, json);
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
      report(await startRun({ prompt, cwd, hostFlags, name, worktree, replies, ...limits }, driver()), json);
    });
