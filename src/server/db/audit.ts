import { setImmediate as yieldToLoop } from "node:timers/promises";
import { type Kysely, sql } from "kysely";

import type { PageCursor } from "../../features/log/table.ts";
import { registry } from "../../features/tables.ts";
import { deleteOlder } from "../../store/retention.ts";
import { tablesIn } from "../../store/tables.ts";
import type { HubDb, HubSchema } from "./hub.ts";
import { listTokens } from "./tokens.ts";

const pageSize = 1000;

const reported = tablesIn(registry)
  .filter(({ hub }) => hub)
  .sort((a, b) => (a.name < b.name ? -1 : 1));

/** Every token, then every record of the period, kind by kind and oldest first. It holds one page at a time. */
export async function* auditTrail(db: HubDb, since: number, until: number): AsyncGenerator<{ kind: string }[]> {
  yield (await listTokens(db)).map((token) => ({ kind: "token", ...token }));
  for (const { name: table, hub } of reported) {
    if (!hub?.audit) continue;
    for (let after: PageCursor | undefined = { at: since, id: "" }; after; await yieldToLoop()) {
      const rows: PageCursor[] = await db
        .selectFrom(table as "decisions")
        .selectAll()
        .where(sql<boolean>`(at, id) > (${after.at}, ${after.id})`)
        .where("at", "<", until)
        .orderBy("at")
        .orderBy("id")
        .limit(pageSize)
        .execute();
      const shown = (await hub.present?.(db as unknown as Kysely<unknown>, rows as never[])) ?? rows;
      yield shown.map((row) => ({ kind: hub.kind, ...row }));
      after = rows[pageSize - 1];
    }
  }
}

/** Forgets what machines reported before `time`. */
export async function forgetReported(db: HubDb, time: number, signal?: AbortSignal): Promise<void> {
  for (const table of reported) await deleteOlder<HubSchema>(db, table, time, { where: "machine != ''", signal });
}
