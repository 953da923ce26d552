import type { Command } from "commander";
import * as v from "valibot";
import { findProject } from "../../config/project.ts";
import { decisionTables, listDecisions } from "../../features/log/table.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { indented } from "../../lib/text/text.ts";
import { parseStored } from "../../store/json.ts";
import { openTables } from "../../store/tables.ts";
import { countArgument, describe, durationArgument, jsonOption } from "../command.ts";
import { paint, paintVerdict, print, printJson } from "../output.ts";

interface Options {
  json?: boolean;
  limit: number;
  session?: string;
  since?: number;
  here?: boolean;
}

export default (command: Command): Command =>
  describe(command, "Guard and gates", "Show the decisions taken, newest first", "tenterhook log --since 8h")
    .option("-n, --limit <count>", "how many to show", countArgument, 50)
    .option("--since <time>", "only those of the last 10m, 8h, 7d", durationArgument)
    .option("--session <id>", "only this session's")
    .option("--here", "only this project's")
    .option(...jsonOption)
    .action(async ({ json, limit, session, since, here }: Options) => {
      const db = await openTables(dirsOf(process.env), decisionTables);
      const project = here ? findProject(process.cwd()).root : undefined;
      const decisions = await listDecisions(db, { limit, session, project, since: since && Date.now() - since });
      if (json)
        return printJson(
          decisions.map((decision) => ({
            ...decision,
            trace: parseStored(v.array(v.unknown()), decision.trace) ?? [],
          })),
        );
      if (!decisions.length) print("No decisions yet. Calls that pass without objection are not logged.");
      for (const { at, verdict, event, hook, rule, project, summary, reason } of decisions) {
        print(
          paint("dim", new Date(at).toLocaleString("sv")),
          "  ",
          paintVerdict(verdict),
          `  ${event}  ${rule || hook}  `,
          paint("dim", project),
        );
        if (summary) print(paint("bold", indented(summary)));
        print(indented(reason));
      }
    });
