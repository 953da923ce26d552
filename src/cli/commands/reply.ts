import { text as readAll } from "node:stream/consumers";
import type { Command } from "commander";
import { UsageError } from "../../lib/errors.ts";
import { continueRun } from "../../runs/run.ts";
import { describe } from "../command.ts";
import { driver, findRun, orderThroughHub, type RunOptions, report, withRunOptions } from "../runs.ts";
import { refuseAgent } from "../server.ts";

export default (command: Command): Command =>
  withRunOptions(
    describe(
      command,
      "Unattended runs",
      "Continue a run's session with your words",
      'tenterhook reply 9db9 "Use SQLite"',
    ),
  )
    .argument("<id>", "the run's id from `tenterhook inbox`, or its start")
    .argument("<text...>", "what to tell the agent, or - to read it from stdin")
    .action(async (wanted: string, words: string[], { json, timeout: timeoutMs, budget: budgetUsd }: RunOptions) => {
      await refuseAgent();
      const reply = words.join() === "-" ? await readAll(process.stdin) : words.join(" ");
      if (!reply.trim()) throw new UsageError("The reply is empty.");
      const id = findRun(wanted);
      if (!id) return orderThroughHub(wanted, { action: "reply", text: reply }, json);
      report(await continueRun(id, { reply, timeoutMs, budgetUsd }, driver()), json);
    });
