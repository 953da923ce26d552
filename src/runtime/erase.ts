import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { approvalTables } from "../features/approvals/table.ts";
import { receiptTables } from "../features/gates/table.ts";
import { decisionTables } from "../features/log/table.ts";
import type { Dirs } from "../lib/dirs.ts";
import { observedDir } from "../store/journal.ts";
import { pruneState } from "../store/state.ts";
import { openTables } from "../store/tables.ts";

/**
 * Deletes this machine's record of what sessions did, and rewrites the database so that no deleted row lingers in it.
 * Hooks keep the values that they stored since `keptFrom`.
 */
export async function eraseRecords(dirs: Dirs, keptFrom: number): Promise<void> {
  const receipts = await openTables(dirs, receiptTables);
  const logs = await receipts.deleteFrom("receipts").where("machine", "=", "").returning("log").execute();
  await receipts.deleteFrom("gate_states").where("machine", "=", "").execute();
  await (await openTables(dirs, decisionTables)).deleteFrom("decisions").where("machine", "=", "").execute();
  await (await openTables(dirs, approvalTables))
    .deleteFrom("approvals")
    .where("machine", "=", "")
    .where("usedAt", "is not", null)
    .execute();
  await pruneState(dirs, keptFrom);

  const corrupt = readdirSync(dirs.state).filter((name) => name.includes(".corrupt-"));
  const files = [...logs.map(({ log }) => log), ...corrupt.map((name) => join(dirs.state, name)), observedDir(dirs)];
  for (const file of files.filter((path) => path.startsWith(dirs.state)))
    rmSync(file, { recursive: true, force: true });
  await sql`vacuum`.execute(receipts);
  await sql`pragma wal_checkpoint(truncate)`.execute(receipts);
}
