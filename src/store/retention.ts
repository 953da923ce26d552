import { setImmediate as yieldToLoop } from "node:timers/promises";
import { type Kysely, sql } from "kysely";
import type { NamedTable } from "./tables.ts";

const pageSize = 1000;

/** Deletes the rows from before `time` a page at a time, so that nothing else waits long for the database. */
export async function deleteOlder<Schema>(
  db: Kysely<Schema>,
  table: NamedTable,
  time: number,
  { where, signal }: { where: string; signal?: AbortSignal },
): Promise<void> {
  const [rows, age, wanted] = [sql.table(table.name), sql.ref(table.age), sql.raw(where)];
  const page = sql`select ${age} from ${rows} where ${wanted} and ${age} < ${time} order by 1 limit ${pageSize}`;
  const remove = sql`delete from ${rows} where ${wanted} and ${age} <= (select max(${age}) from (${page}) as page)`;
  while (!signal?.aborted && (await remove.execute(db)).numAffectedRows) await yieldToLoop();
}
