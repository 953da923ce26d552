import { type Kysely, sql } from "kysely";
import type { Dirs } from "../../lib/dirs.ts";
import { inboxTables, listInbox } from "../../runs/table.ts";
import { openTables, type Tables } from "../../store/tables.ts";
import { receiptTables } from "../gates/table.ts";
import { loadTables } from "../load/table.ts";
import { decisionTables } from "../log/table.ts";
import { sessionTables } from "../status/table.ts";

/** What a machine reports: the table that each kind of event is a row of, and that row's key. */
const kinds = {
  session: { tables: sessionTables, table: "sessions", key: ["host", "session"] },
  decision: { tables: decisionTables, table: "decisions", key: ["id"] },
  score: { tables: loadTables, table: "scores", key: ["session", "host", "at"] },
  receipt: { tables: receiptTables, table: "receipts", key: ["id"] },
  result: { tables: inboxTables, table: "inbox", key: ["id"] },
} as const;

type Kind = keyof typeof kinds;

interface Schema {
  /** Which hub a session reports to. The empty session stands for all others. A route's name holds no token. */
  hub_routes: { session: string; route: string; at: number };
  /** The rows to send, by their keys: a session that changes ten times while the hub is away is sent once. */
  hub_outbox: { seq: number; route: string; kind: Kind; key: string };
}

export type Outbox = Kysely<Schema>;

/** Triggers queue a row in the transaction that writes it, whichever process that is in. */
function triggerFor(kind: string, { table, key }: (typeof kinds)[Kind], change: string): string {
  const rowKey = `json_array(${key.map((column) => `new.${column}`)})`;
  const route = "(select route from hub_routes where session in (new.session, '') order by session desc limit 1)";
  return `create trigger hub_${table}_${change} after ${change} on ${table}
    when new.machine = '' and ${route} is not null begin
      delete from hub_outbox where kind = '${kind}' and key = ${rowKey};
      insert into hub_outbox (route, kind, key) values (${route}, '${kind}', ${rowKey});
    end`;
}

const tables: Tables<Schema> = {
  owner: "hub",
  migrations: [
    async (db) => {
      const statements = [
        "create table hub_routes (session text primary key, route text not null, at bigint not null)",
        `create table hub_outbox (seq integer primary key autoincrement,
          route text not null, kind text not null, key text not null, unique (kind, key))`,
        "create index hub_outbox_route on hub_outbox (route, seq)",
        ...Object.entries(kinds).map(([kind, rows]) => triggerFor(kind, rows, "insert")),
        triggerFor("session", kinds.session, "update"),
      ];
      for (const statement of statements) await sql.raw(statement).execute(db);
    },
  ],
};

export async function openOutbox(dirs: Dirs): Promise<Outbox> {
  for (const kind of Object.values(kinds)) await openTables(dirs, kind.tables as Tables<unknown>);
  return openTables(dirs, tables);
}

/** From now on, one session reports by this route, or with `""` all do. Its rows so far go too; or with `""`, who is live. */
export async function addRoute(db: Outbox, session: string, route: string): Promise<void> {
  const known = await db.selectFrom("hub_routes").select("route").where("session", "=", session).executeTakeFirst();
  if (known?.route === route) return;
  await db.transaction().execute(async (change) => {
    await change.replaceInto("hub_routes").values({ session, route, at: Date.now() }).execute();
    for (const [kind, { table, key }] of Object.entries(kinds)) {
      if (!session && kind !== "session") continue;
      const wanted = session
        ? sql`session = ${session}`
        : sql`endedAt = 0 and session not in (select session from hub_routes)`;
      await sql`replace into hub_outbox (route, kind, key) select ${route}, ${kind}, json_array(${sql.raw(key.join())})
        from ${sql.table(table)} where machine = '' and ${wanted}`.execute(change);
    }
  });
}

/** Stops reporting by a route, and drops what waits for it. */
export async function removeRoute(db: Outbox, route: string): Promise<void> {
  await db.deleteFrom("hub_routes").where("route", "=", route).execute();
  await db.deleteFrom("hub_outbox").where("route", "=", route).execute();
}

async function rowOf(db: Outbox, kind: Kind, key: string): Promise<unknown> {
  const values: string[] = JSON.parse(key);
  if (kind === "result") return (await listInbox(db as Kysely<never>, { id: values[0], machine: "", limit: 1 }))[0];
  const { table, key: columns } = kinds[kind];
  const { rows } = await sql`select * from ${sql.table(table)}
    where machine = '' and (${sql.raw(columns.join())}) = (${sql.join(values)})`.execute(db);
  return rows[0];
}

const batch = { events: 500, characters: 500_000 };

/** The oldest events of a route, and the call that takes them off the queue. Undefined when none waits. */
export async function nextBatch(
  db: Outbox,
  route: string,
): Promise<{ events: object[]; sent(): Promise<unknown> } | undefined> {
  const waiting = db.selectFrom("hub_outbox").selectAll().where("route", "=", route).orderBy("seq");
  const events: object[] = [];
  let size = 0;
  let last = 0;
  for (const { seq, kind, key } of await waiting.limit(batch.events).execute()) {
    const data = await rowOf(db, kind, key);
    size += JSON.stringify(data ?? "").length;
    if (last && size > batch.characters) break;
    last = seq;
    // A row that was erased meanwhile is not sent.
    if (data) events.push({ kind, data });
  }
  if (!last) return undefined;
  return {
    events,
    sent: () => db.deleteFrom("hub_outbox").where("route", "=", route).where("seq", "<=", last).execute(),
  };
}

export async function countWaiting(db: Outbox, route: string): Promise<number> {
  const counted = db.selectFrom("hub_outbox").select(({ fn }) => fn.countAll<number>().as("count"));
  return (await counted.where("route", "=", route).executeTakeFirstOrThrow()).count;
}

/** Keeps the newest `limit` events, and every result. Routes of single sessions are forgotten after a month. */
export async function trimOutbox(db: Outbox, limit = 50_000): Promise<void> {
  const newestDropped = db.selectFrom("hub_outbox").select("seq").orderBy("seq", "desc").limit(1).offset(limit);
  await db.deleteFrom("hub_outbox").where("seq", "<=", newestDropped).where("kind", "!=", "result").execute();
  const monthAgo = Date.now() - 30 * 86_400_000;
  await db.deleteFrom("hub_routes").where("session", "!=", "").where("at", "<", monthAgo).execute();
  await db.deleteFrom("hub_outbox").where("route", "not in", db.selectFrom("hub_routes").select("route")).execute();
}

/** Queues each live session that has not changed since `time`, so that the hub can tell a quiet one from a lost machine. */
export async function renewSessions(db: Outbox, time: number): Promise<void> {
  await sql`update sessions set changedAt = ${Date.now()} where machine = '' and endedAt = 0 and changedAt < ${time}`.execute(
    db,
  );
}

export async function anyAtWork(db: Outbox): Promise<boolean> {
  const { rows } = await sql`select 1 from sessions where machine = '' and endedAt = 0 and state != 'idle'`.execute(db);
  return rows.length > 0;
}
