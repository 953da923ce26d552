import type { Command } from "commander";
import { allowOnce, listRefusals, type Refusal } from "../../features/guard/once.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { Failure } from "../../lib/errors.ts";
import { localTime } from "../../lib/text/time.ts";
import { auditAction } from "../audit-action.ts";
import { describe, jsonOption, yesOption } from "../command.ts";
import { confirm, paint, print, printJson, printTable, progress } from "../output.ts";

interface Options {
  list?: boolean;
  json?: boolean;
  yes?: boolean;
}

function printList(refusals: Refusal[]): void {
  if (!refusals.length) print("No refused calls.");
  printTable(refusals.map(({ code, at, summary }) => [code, paint("dim", localTime(at)), summary]));
}

export default (command: Command): Command =>
  describe(
    command,
    "Guard and gates",
    "Let a call that the guard refused through, once",
    "tenterhook allow 3fa2b1c4d5e6",
    "tenterhook allow --list",
  )
    .argument("[code]", "the code in the refusal (the newest by default)")
    .option("--list", "show the refused calls")
    .option(...jsonOption)
    .option(...yesOption)
    .action(async (code: string | undefined, { list, json, yes }: Options) => {
      const dirs = dirsOf(process.env);
      const refusals = listRefusals(dirs);
      if (list) return json ? printJson(refusals) : printList(refusals);
      const refusal = refusals.find((each) => !code || each.code === code);
      if (!refusal)
        throw new Failure(
          `No refused call${code ? ` has the code ${code}` : " is waiting"}. \`tenterhook allow --list\` shows them.`,
        );
      progress(`In ${refusal.cwd}:\n  ${refusal.summary}\n${refusal.reason}`);
      // A code names one call. With none, the newest may not be the one that the person has in mind.
      if (!(await confirm("Let it through once?", yes || (Boolean(code) && !process.stdin.isTTY)))) return;
      allowOnce(dirs, refusal);
      const { summary, cwd } = refusal;
      await auditAction({
        command: "allow",
        verdict: "allowed once",
        reason: `Let ${refusal.code} through.`,
        summary,
        cwd,
      });
      if (json) printJson({ allowed: refusal.code });
      else print("The same call passes once, within the next hour. Tell the agent to try again.");
    });
