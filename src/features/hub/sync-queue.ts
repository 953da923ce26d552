import { type Kysely, sql } from "kysely";
import type { Dirs } from "../../lib/dirs.ts";
import { resident } from "../../lib/resident.ts";
import { openTables, type Registry, type SyncedTable, syncedTables } from "../../store/tables.ts";
import { type SyncQueueSchema, syncQueueTables, triggerSql } from "./table.ts";

/** The rows that wait to be sent to a hub. */
export interface SyncQueue {
  db: Kysely<SyncQueueSchema>;
  synced: SyncedTable[];
}

/** Makes the triggers that are missing or differ, so that a table that came with an upgrade is synced too. */
async function ensureTriggers({ db, synced }: SyncQueue): Promise<void> {
  const { rows } = await sql<{ sql: string }>`select sql from sqlite_master where type = 'trigger'`.execute(db);
  for (const { name: table, kind, key, sync } of synced) {
    for (const change of sync.live || sync.updates ? (["insert", "update"] as const) : (["insert"] as const)) {
      const wanted = triggerSql({ table, kind, key, change });
      if (rows.some((row) => row.sql === wanted)) continue;
      await db.transaction().execute(async (transaction) => {
        await sql`drop trigger if exists ${sql.id(`hub_${table}_${change}`)}`.execute(transaction);
        await sql.raw(wanted).execute(transaction);
      });
    }
  }
}

const checked = resident("hub.checked-triggers", () => new WeakMap<object, Registry>());

export async function openSyncQueue(dirs: Dirs, registry: Registry): Promise<SyncQueue> {
  for (const tables of registry) if (syncedTables([tables]).length) await openTables(dirs, tables);
  const queue = { db: await openTables(dirs, syncQueueTables), synced: syncedTables(registry) };
  if (checked().get(queue.db) !== registry) await ensureTriggers(queue);
  checked().set(queue.db, registry);
  return queue;
}

/** From now on, one session reports by this route, or with `""` all do. Its rows so far go too; or with `""`, who is live. */
export async function addRoute({ db, synced }: SyncQueue, session: string, route: string): Promise<void> {
  const known = await db.selectFrom("hub_routes").select("route").where("session", "=", session).executeTakeFirst();
  if (known?.route === route) return;
  await db.transaction().execute(async (change) => {
    await change.replaceInto("hub_routes").values({ session, route, at: Date.now() }).execute();
    for (const { name, kind, key, sync } of synced) {
      const wanted = session
        ? sql`session = ${session}`
        : sql`${sql.raw(sync.live?.where ?? "false")} and session not in (select session from hub_routes)`;
      await sql`replace into hub_outbox (route, kind, key) select ${route}, ${kind}, json_array(${sql.raw(key.join())})
        from ${sql.table(name)} where machine = '' and ${wanted}`.execute(change);
    }
  });
}

/** Stops reporting by a route, and drops what waits for it. */
export async function removeRoute({ db }: SyncQueue, route: string): Promise<void> {
  await db.deleteFrom("hub_routes").where("route", "=", route).execute();
  await db.deleteFrom("hub_outbox").where("route", "=", route).execute();
}

async function rowOf(db: SyncQueue["db"], { name, key, sync }: SyncedTable, values: string[]): Promise<unknown> {
  if (sync.load) return sync.load(db as Kysely<unknown>, values);
  const { rows } = await sql`select * from ${sql.table(name)}
    where machine = '' and (${sql.raw(key.join())}) = (${sql.join(values)})`.execute(db);
  return rows[0];
}

const batch = { events: 500, characters: 500_000 };

/** The oldest events of a route, and the call that takes them off the queue. Undefined when none waits. */
export async function nextBatch(
  { db, synced }: SyncQueue,
  route: string,
): Promise<{ events: object[]; sent(): Promise<unknown> } | undefined> {
  // A kind that only a newer build knows stays queued for that build.
  const kinds = synced.map(({ kind }) => kind);
  const waiting = db
    .selectFrom("hub_outbox")
    .selectAll()
    .where("route", "=", route)
    .where("kind", "in", kinds)
    .orderBy("seq");
  const events: object[] = [];
  let size = 0;
  let last = 0;
  for (const { seq, kind, key } of await waiting.limit(batch.events).execute()) {
    const table = synced.find((candidate) => candidate.kind === kind);
    const data = table && (await rowOf(db, table, JSON.parse(key)));
    size += JSON.stringify(data ?? "").length;
    if (last && size > batch.characters) break;
    last = seq;
    // A row that was erased meanwhile is not sent.
    if (data) events.push({ kind, data });
  }
  if (!last) return undefined;
  return {
    events,
    sent: () =>
      db
        .deleteFrom("hub_outbox")
        .where("route", "=", route)
        .where("kind", "in", kinds)
        .where("seq", "<=", last)
        .execute(),
  };
}

export async function countWaiting({ db }: SyncQueue, route: string): Promise<number> {
  const counted = db.selectFrom("hub_outbox").select(({ fn }) => fn.countAll<number>().as("count"));
  return (await counted.where("route", "=", route).executeTakeFirstOrThrow()).count;
}

/** Keeps the newest `limit` events, and all that are `neverDropped`. Routes of single sessions are forgotten after a month. */
export async function trimQueue({ db, synced }: SyncQueue, limit = 50_000): Promise<void> {
  const newestDropped = db.selectFrom("hub_outbox").select("seq").orderBy("seq", "desc").limit(1).offset(limit);
  const droppable = synced.flatMap(({ kind, sync }) => (sync.neverDropped ? [] : kind));
  await db.deleteFrom("hub_outbox").where("seq", "<=", newestDropped).where("kind", "in", droppable).execute();
  const monthAgo = Date.now() - 30 * 86_400_000;
  await db.deleteFrom("hub_routes").where("session", "!=", "").where("at", "<", monthAgo).execute();
  await db.deleteFrom("hub_outbox").where("route", "not in", db.selectFrom("hub_routes").select("route")).execute();
}

/** Queues each live row that has not changed since `time`, so that the hub can tell a quiet session from a lost machine. */
export async function renewLiveRows({ db, synced }: SyncQueue, time: number): Promise<void> {
  for (const { name, age, sync } of synced) {
    if (!sync.live) continue;
    await sql`update ${sql.table(name)} set ${sql.ref(age)} = ${Date.now()}
      where machine = '' and ${sql.raw(sync.live.where)} and ${sql.ref(age)} < ${time}`.execute(db);
  }
}

export async function anyBusy({ db, synced }: SyncQueue): Promise<boolean> {
  for (const { name, sync } of synced) {
    if (!sync.live) continue;
    const { rows } = await sql`select 1 from ${sql.table(name)}
      where machine = '' and ${sql.raw(sync.live.where)} and ${sql.raw(sync.live.busy)} limit 1`.execute(db);
    if (rows.length) return true;
  }
  return false;
}
