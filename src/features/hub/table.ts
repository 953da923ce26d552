import { sql } from "kysely";
import { defineTables } from "../../store/tables.ts";

export interface SyncQueueSchema {
  /** The empty session stands for all others. A route's name holds no token. */
  hub_routes: { session: string; route: string; at: number };
  /** By their keys: a session that changes ten times while the hub is away is sent once. */
  hub_outbox: { seq: number; route: string; kind: string; key: string };
}

interface Trigger {
  table: string;
  kind: string;
  key: readonly string[];
  change: "insert" | "update";
}

/** Triggers queue a row in the transaction that writes it, whichever process that is in. */
export function triggerSql({ table, kind, key, change }: Trigger): string {
  const rowKey = `json_array(${key.map((column) => `new.${column}`)})`;
  const route = "(select route from hub_routes where session in (new.session, '') order by session desc limit 1)";
  // In capitals, as SQLite stores it.
  return `CREATE TRIGGER hub_${table}_${change} after ${change} on ${table}
    when new.machine = '' and ${route} is not null begin
      delete from hub_outbox where kind = '${kind}' and key = ${rowKey};
      insert into hub_outbox (route, kind, key) values (${route}, '${kind}', ${rowKey});
    end`;
}

export const syncQueueTables = defineTables<SyncQueueSchema>({
  owner: "hub",
  migrations: [
    async (db) => {
      // Never add to this list: `openSyncQueue` makes the triggers of every table that declares `sync`.
      const triggers: Trigger[] = [
        { table: "sessions", kind: "session", key: ["host", "session"], change: "insert" },
        { table: "decisions", kind: "decision", key: ["id"], change: "insert" },
        { table: "scores", kind: "score", key: ["session", "host", "at"], change: "insert" },
        { table: "receipts", kind: "receipt", key: ["id"], change: "insert" },
        { table: "inbox", kind: "result", key: ["id"], change: "insert" },
        { table: "sessions", kind: "session", key: ["host", "session"], change: "update" },
      ];
      const statements = [
        "create table hub_routes (session text primary key, route text not null, at bigint not null)",
        `create table hub_outbox (seq integer primary key autoincrement,
          route text not null, kind text not null, key text not null, unique (kind, key))`,
        "create index hub_outbox_route on hub_outbox (route, seq)",
        ...triggers.map(triggerSql),
      ];
      for (const statement of statements) await sql.raw(statement).execute(db);
    },
  ],
  tables: {
    hub_routes: {
      holds: "Which hub each session reports to",
      keep: { own: "30 days for one session's" },
      erase: false,
    },
    hub_outbox: {
      holds: "The keys of rows not yet sent to a hub",
      keep: { own: "Until sent; the newest 50,000, and every result and answer" },
      erase: { where: "kind not in ('result', 'approval')" },
    },
  },
});
