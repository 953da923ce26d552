import type { Command } from "commander";
import { dirsOf } from "../../lib/dirs.ts";
import { Failure } from "../../lib/errors.ts";
import { isAbandoned, unfinishedRuns } from "../../runs/record.ts";
import { type InboxItem, inboxTables, listInbox, resultRow } from "../../runs/table.ts";
import { openTables } from "../../store/tables.ts";
import { countArgument, describe, jsonOption } from "../command.ts";
import { fromHub } from "../from-hub.ts";
import { print, printJson, progress } from "../output.ts";
import { printResult } from "../result.ts";

export default (command: Command): Command =>
  describe(command, "Unattended runs", "Show the results of runs, newest first", "tenterhook inbox")
    .argument("[id]", "show this run in full")
    .option("-n, --limit <count>", "how many to show", countArgument, 50)
    .option(...jsonOption)
    .action(async (id: string | undefined, { json, limit }: { json?: boolean; limit: number }) => {
      const dirs = dirsOf(process.env);
      const filter = { limit, id: id?.toLowerCase() };
      const own = await listInbox(await openTables(dirs, inboxTables), filter);
      const all = [...(await fromHub<InboxItem>(dirs, "inbox", resultRow, filter)), ...own];
      const items = [...new Map(all.map((item) => [item.id, item])).values()]
        .sort((a, b) => b.at - a.at)
        .slice(0, limit);
      for (const run of unfinishedRuns(dirs).filter((record) => isAbandoned(dirs, record.id)))
        progress(
          `Run ${run.id} in ${run.cwd} lost its process. Pick it up with \`tenterhook run --resume ${run.id}\`.`,
        );
      if (id && !items.length) throw new Failure(`There is no result of a run ${id}.`);
      if (json) return printJson(items);
      if (!items.length) print('No results yet. Start a run with `tenterhook run "<prompt>"`.');
      for (const [index, item] of items.entries()) {
        if (index) print("");
        printResult(item, { whole: Boolean(id) });
      }
    });
