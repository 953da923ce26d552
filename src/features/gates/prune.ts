import type { Dirs } from "../../lib/dirs.ts";
import { statOf } from "../../lib/fs/files.ts";
import { removeOldFiles } from "../../lib/fs/old-files.ts";
import { openTables } from "../../store/tables.ts";
import { journalsDir } from "./changes/journal.ts";
import { receiptTables } from "./table.ts";

const keptRows = 10_000;
const keptJournalsMs = 7 * 86_400_000;

/** Rows go by count, so that a clock that jumps erases none. Those of other machines are the hub's to remove. */
export async function prune(dirs: Dirs): Promise<void> {
  if (!statOf(journalsDir(dirs))) return;
  removeOldFiles(journalsDir(dirs), keptJournalsMs);
  const db = await openTables(dirs, receiptTables);
  for (const table of ["receipts", "gate_states"] as const) {
    const own = db.selectFrom(table).select("at").where("machine", "=", "");
    const oldestKept = own.orderBy("at", "desc").limit(1).offset(keptRows);
    await db.deleteFrom(table).where("machine", "=", "").where("at", "<", oldestKept).execute();
  }
}
