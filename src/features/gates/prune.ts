import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { receiptTables } from "../../store/receipts.ts";
import { openTables } from "../../store/tables.ts";
import type { Dirs } from "../../system/dirs.ts";
import { attempt } from "../../system/errors.ts";
import { statOf } from "../../system/files.ts";
import { journalsDir } from "./journal.ts";

const keptRows = 10_000;
const keptJournalsMs = 7 * 86_400_000;

/** Rows go by count, so that a clock that jumps erases none. Those of other machines are the hub's to remove. */
export async function prune(dirs: Dirs): Promise<void> {
  const folder = journalsDir(dirs);
  const names = attempt(() => readdirSync(folder, { recursive: true, encoding: "utf8" }));
  if (!names) return;
  for (const file of names.filter((name) => name.endsWith(".jsonl")).map((name) => join(folder, name))) {
    if ((statOf(file)?.mtimeMs ?? 0) < Date.now() - keptJournalsMs) rmSync(file, { force: true });
  }
  const db = await openTables(dirs, receiptTables);
  for (const table of ["receipts", "gate_states"] as const) {
    const own = db.selectFrom(table).select("at").where("machine", "=", "");
    const oldestKept = own.orderBy("at", "desc").limit(1).offset(keptRows);
    await db.deleteFrom(table).where("machine", "=", "").where("at", "<", oldestKept).execute();
  }
}
