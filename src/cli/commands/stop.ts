import type { Command } from "commander";
import { stopRun } from "../../runs/run.ts";
import { describe, jsonOption } from "../command.ts";
import { printJson } from "../output.ts";
import { printResult } from "../result.ts";
import { driver, findRun, orderThroughHub } from "../runs.ts";
import { refuseAgent } from "../server.ts";

export default (command: Command): Command =>
  describe(command, "Unattended runs", "End a run, and show its result", "tenterhook stop 9db9")
    .argument("<id>", "the run's id, or its start as `tenterhook ps` shows it")
    .option(...jsonOption)
    .action(async (wanted: string, { json }: { json?: boolean }) => {
      await refuseAgent();
      const id = findRun(wanted);
      if (!id) return orderThroughHub(wanted, { action: "stop" }, json);
      const item = await stopRun(id, driver());
      if (json) printJson(item ?? null);
      else if (item) printResult(item, { whole: false });
    });
