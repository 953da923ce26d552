import { setImmediate as breathe } from "node:timers/promises";
import { sql } from "kysely";
import { asOfNow, type HeldCall } from "../../features/approvals/table.ts";
import type { Place } from "../../features/log/table.ts";
import type { HubDb } from "./hub.ts";
import { listTokens } from "./tokens.ts";

const pageSize = 1000;

const audited = { approvals: "approval", decisions: "decision", inbox: "result", receipts: "receipt" } as const;

/** Every token, then every record of the period, kind by kind and oldest first. It holds one page at a time. */
export async function* auditTrail(db: HubDb, since: number, until: number): AsyncGenerator<object[]> {
  yield (await listTokens(db)).map((token) => ({ kind: "token", ...token }));
  for (const [table, kind] of Object.entries(audited)) {
    for (let after: Place | undefined = { at: since, id: "" }; after; await breathe()) {
      const rows: Place[] = await db
        .selectFrom(table as keyof typeof audited)
        .selectAll()
        .where(sql<boolean>`(at, id) > (${after.at}, ${after.id})`)
        .where("at", "<", until)
        .orderBy("at")
        .orderBy("id")
        .limit(pageSize)
        .execute();
      yield rows.map((row) => ({ kind, ...(table === "approvals" ? asOfNow(row as HeldCall) : row) }));
      after = rows[pageSize - 1];
    }
  }
}

/** The column that says how old each table's rows are. A held call is as old as its expiry, so none that waits is lost. */
const ages = {
  approvals: "expiresAt",
  decisions: "at",
  inbox: "at",
  receipts: "at",
  scores: "at",
  sessions: "changedAt",
} as const;

/** Forgets what machines reported before `time`, a page at a time so that no request waits long for the database. */
export async function forgetReported(db: HubDb, time: number, signal?: AbortSignal): Promise<void> {
  for (const [table, column] of Object.entries(ages)) {
    const [rows, age] = [sql.table(table), sql.ref(column)];
    const old = sql`select ${age} from ${rows} where machine != '' and ${age} < ${time} order by 1 limit ${pageSize}`;
    const forget = sql`delete from ${rows} where machine != '' and ${age} <= (select max(${age}) from (${old}) as old)`;
    while (!signal?.aborted && (await forget.execute(db)).numAffectedRows) await breathe();
  }
}
