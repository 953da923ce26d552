import type { Command } from "commander";
import * as v from "valibot";
import { findProject } from "../../config/project.ts";
import { describeOutcome } from "../../features/approvals/state.ts";
import { countInterruptions, type Interruptions, listDecisions, openDecisions } from "../../features/log/table.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { indented } from "../../lib/text/text.ts";
import { localTime } from "../../lib/text/time.ts";
import { parseStored } from "../../store/json.ts";

import { countArgument, describe, durationArgument, jsonOption } from "../command.ts";
import { paint, paintVerdict, print, printJson, printTable } from "../output.ts";

interface Options {
  json?: boolean;
  limit: number;
  session?: string;
  since?: number;
  here?: boolean;
  rules?: boolean;
}

async function printInterruptions(counts: Interruptions[], json: boolean | undefined): Promise<void> {
  const { builtInRules } = await import("../../features/guard/rules/index.ts");
  /** The entry of `guard.rules` that switches a built-in rule off. The rules that protect Tenterhook get no such advice. */
  const quietingLine = (id: string): string | null =>
    builtInRules.some((rule) => rule.id === id) && !/^(self|policy)\./.test(id)
      ? `- { id: ${id}, verdict: off }`
      : null;
  const rows = counts.map((count) => ({ ...count, quieten: quietingLine(count.rule) }));
  if (json) printJson(rows);
  else if (!rows.length) print("No rule has stopped a call yet.");
  else
    printTable([
      ["Rule", "Asked", "Denied", "To quieten it, add under guard.rules"],
      ...rows.map(({ rule, asked, denied, quieten }) => [
        rule,
        String(asked),
        String(denied),
        quieten ?? (rule.startsWith("self.") ? "" : "(it comes from your own config or hooks)"),
      ]),
    ]);
}

export default (command: Command): Command =>
  describe(command, "Guard and gates", "Show the decisions taken, newest first", "tenterhook log --since 8h")
    .option("-n, --limit <count>", "how many to show", countArgument, 50)
    .option("--since <time>", "only those of the last 10m, 8h, 7d", durationArgument)
    .option("--session <id>", "only this session's")
    .option("--here", "only this project's")
    .option("--rules", "count the stops by rule, with the config line that quietens each")
    .option(...jsonOption)
    .action(async ({ json, limit, session, since, here, rules }: Options) => {
      const db = await openDecisions(dirsOf(process.env));
      const project = here ? findProject(process.cwd()).root : undefined;
      const filter = { limit, session, project, since: since && Date.now() - since };
      if (rules) return printInterruptions((await countInterruptions(db, filter)).slice(0, limit), json);
      const decisions = await listDecisions(db, filter);
      if (json)
        return printJson(
          decisions.map((decision) => ({
            ...decision,
            trace: parseStored(v.array(v.unknown()), decision.trace) ?? [],
          })),
        );
      if (!decisions.length) print("No decisions yet. Calls that pass without objection are not logged.");
      for (const { at, verdict, event, hook, rule, project, summary, reason, outcome } of decisions) {
        print(
          paint("dim", localTime(at)),
          "  ",
          paintVerdict(verdict),
          `  ${event}  ${rule || hook}  `,
          paint("dim", project),
        );
        if (summary) print(paint("bold", indented(summary)));
        if (outcome?.cause) print(indented("Held for: "), paint("bold", outcome.cause));
        print(indented(reason));
        if (outcome) print(paint(outcome.ran ? "green" : "yellow", indented(`Outcome: ${describeOutcome(outcome)}`)));
      }
    });
