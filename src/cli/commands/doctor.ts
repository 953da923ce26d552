import type { Command } from "commander";
import { ownChecks } from "../../install/checks.ts";
import { describe, jsonOption } from "../command.ts";
import { here } from "../here.ts";
import { printChecks, printJson } from "../output.ts";

export default (command: Command): Command =>
  describe(command, "Anyone's hooks", "Check every link, and say how to mend a broken one", "tenterhook doctor")
    .option(...jsonOption)
    .action(async ({ json }: { json?: boolean }) => {
      const checks = await ownChecks(await here({ quiet: true }));
      const findings = checks
        .filter(({ status }) => status !== "ok")
        .map(({ name, status, message, fix }) => ({
          rule: name,
          severity: status,
          file: null,
          line: null,
          message,
          fix,
        }));
      if (json) printJson({ findings, checks });
      else printChecks(checks);
      if (findings.some(({ severity }) => severity === "error")) process.exitCode = 1;
    });
