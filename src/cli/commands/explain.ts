import { text } from "node:stream/consumers";
import type { Command } from "commander";
import { type Judgement, judge, unsavedFindings } from "../../features/guard/judge.ts";
import { listed, shown } from "../../features/guard/places.ts";
import { overLimits } from "../../features/timeline/read/coverage.ts";
import { andMore, clip } from "../../lib/text/text.ts";
import { shellCall } from "../../sdk/call.ts";
import type { Workspace } from "../../sdk/feature.ts";
import type { Effect } from "../../shell/types.ts";
import { describe, jsonOption } from "../command.ts";
import { paint, paintVerdict, print, printJson, printTable } from "../output.ts";
import { currentWorkspace } from "../workspace.ts";

const maxRows = 40;

function effectRow(effect: Effect, workspace: Workspace): string[] {
  if (effect.kind === "remote") return [effect.action, effect.what, "beyond this machine"];
  const notes = [
    "how" in effect && effect.how,
    "what" in effect && [effect.what, ...effect.pathspecs].join(" "),
    "recursive" in effect && effect.recursive && "recursive",
    "movedTo" in effect && effect.movedTo && `moved to ${shown(effect.movedTo, workspace)}`,
    effect.command.elsewhere && `on ${effect.command.elsewhere}`,
  ];
  return [effect.kind, shown(effect.path, workspace), notes.filter(Boolean).join(", ")];
}

function printSection(title: string, rows: string[][]): void {
  if (!rows.length) return;
  print(paint("bold", title));
  printTable(rows.slice(0, maxRows).map((row) => ["", ...row.map((cell) => clip(cell, 160))]));
  for (const line of andMore(rows.length - maxRows)) print(`  ${line}`);
  print();
}

function printJudgement({ verdict, findings, atStake, analysis, allowedBy }: Judgement, workspace: Workspace): void {
  printSection(
    "Commands",
    analysis.commands.map(({ program, args, via, script }) => [
      [program, ...args].join(" "),
      [via.length && `through ${via.join(", ")}`, script && `in ${script}`].filter(Boolean).join("; "),
    ]),
  );
  printSection(
    "Effects",
    analysis.effects.map((effect) => effectRow(effect, workspace)),
  );
  for (const finding of findings) {
    print(
      paintVerdict(finding.verdict),
      `  ${finding.rule}\n  ${finding.message}${finding.instead ? `\n  ${finding.instead}` : ""}\n`,
    );
  }
  if (atStake.length && verdict !== "deny" && !findings.some(({ rule }) => rule === "files.unsaved"))
    print(`Saved first, for \`tenterhook undo\`: ${listed(atStake, workspace)}\n`);
  print("Verdict: ", paintVerdict(verdict), allowedBy ? ` (allowed by ${allowedBy.id})` : "");
}

/** In a session, work that is too big to save makes a call ask. */
function withTimelineLimits(judgement: Judgement, workspace: Workspace): Judgement {
  const { verdict, findings, atStake } = judgement;
  if (verdict === "deny" || !atStake.length) return judgement;
  const over = overLimits(workspace, atStake);
  const [unsaved] = unsavedFindings(
    over.map(({ path }) => path),
    over[0]?.why,
    workspace,
  );
  return unsaved ? { ...judgement, verdict: unsaved.verdict, findings: [...findings, unsaved] } : judgement;
}

export default (command: Command): Command =>
  describe(
    command,
    "Guard and gates",
    "Show the guard's verdict on a command, and why. Runs nothing",
    'tenterhook explain "git reset --hard"',
  )
    .argument("<command>", "a shell line, in quotes, or - to read it from stdin")
    .option("--powershell", "read it as PowerShell")
    .option(...jsonOption)
    .action(async (line: string, { json, powershell }: { json?: boolean; powershell?: boolean }) => {
      const workspace = await currentWorkspace();
      const input = { command: line === "-" ? await text(process.stdin) : line };
      const call = shellCall(
        { tool: powershell ? "PowerShell" : "Bash", input },
        { ...workspace, ...input, dialect: powershell ? "powershell" : "posix" },
      );
      const judgement = withTimelineLimits(await judge(call, workspace), workspace);
      const { verdict, findings, atStake, analysis } = judgement;
      if (!json) printJudgement(judgement, workspace);
      else {
        const commands = analysis.commands.map(({ stdin, vars, ...rest }) => rest);
        const effects = analysis.effects.map((effect) => ({ ...effect, command: effect.command.program }));
        printJson({ verdict, findings, atStake, commands, effects });
      }
    });
