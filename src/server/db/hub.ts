import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Kysely } from "kysely";
import type { ApprovalSchema } from "../../features/approvals/table.ts";
import type { ReceiptSchema } from "../../features/gates/table.ts";
import type { LoadSchema } from "../../features/load/table.ts";
import type { DecisionSchema } from "../../features/log/table.ts";
import type { MachineSchema } from "../../features/machines/table.ts";
import type { OutboxSchema } from "../../features/notify/table.ts";
import type { SessionSchema } from "../../features/status/table.ts";
import { registry } from "../../features/tables.ts";
import type { Dirs } from "../../lib/dirs.ts";
import { attempt, codeOf, Failure, messageOf, UsageError } from "../../lib/errors.ts";
import type { InboxSchema } from "../../runs/table.ts";
import { migrate } from "../../store/migrate.ts";
import { openTables, type Tables } from "../../store/tables.ts";
import type { ListenerSchema, TokenSchema } from "./table.ts";

export type HubSchema = ApprovalSchema &
  DecisionSchema &
  InboxSchema &
  ListenerSchema &
  LoadSchema &
  MachineSchema &
  OutboxSchema &
  ReceiptSchema &
  SessionSchema &
  TokenSchema;

/** A handle on all of these tables. Kysely's own types let no handle stand for one on fewer tables. */
export type HubDb = Kysely<HubSchema> &
  Kysely<ApprovalSchema> &
  Kysely<DecisionSchema> &
  Kysely<InboxSchema> &
  Kysely<ListenerSchema> &
  Kysely<LoadSchema> &
  Kysely<MachineSchema> &
  Kysely<OutboxSchema> &
  Kysely<ReceiptSchema> &
  Kysely<SessionSchema> &
  Kysely<TokenSchema>;

const hubTables = registry.filter(({ onHub }) => onHub) as Tables<HubSchema>[];

export const inTransaction = <T>(db: HubDb, work: (db: HubDb) => Promise<T>): Promise<T> =>
  db.transaction().execute((change) => work(change as unknown as HubDb));

export const isPostgres = (database: string | undefined): boolean => /^postgres(ql)?:\/\//i.test(database ?? "");

const sqliteFile = (database: string): string => resolve(database.replace(/^(sqlite|file):(\/\/)?/i, ""));

/** Which database this is, without its password. */
export function describeStore(dirs: Dirs, database?: string): string {
  if (database === undefined) return `this user's own database, ${join(dirs.state, "tenterhook.db")}`;
  if (!isPostgres(database)) return sqliteFile(database);
  const url = attempt(() => new URL(database));
  return url ? `postgres://${url.host}${url.pathname}` : "the PostgreSQL database";
}

async function connect(database: string): Promise<Kysely<HubSchema>> {
  if (isPostgres(database)) return (await import("./postgres.ts")).openPostgres(database);
  const file = sqliteFile(database);
  writeFileSync(file, "", { flag: "a", mode: 0o600 });
  return (await import("../../store/sqlite.ts")).openSqlite(file);
}

/** This user's own database. It stays open for the life of the process. */
async function openOwn(dirs: Dirs): Promise<HubDb> {
  let db: unknown;
  for (const tables of hubTables) db = await openTables(dirs, tables);
  return db as HubDb;
}

/** The tables that a hub keeps, up to date: in PostgreSQL, in a SQLite file, or by default in this user's database. */
export async function openHubStore(dirs: Dirs, database?: string): Promise<HubDb> {
  if (database === undefined) return openOwn(dirs);
  // No message repeats the value, which can hold a password.
  if (!isPostgres(database) && !/^((sqlite|file):.+|[^:=@]+\.(db|sqlite3?)|[a-z]:\\.+)$/i.test(database))
    throw new UsageError("The database must be postgres://user@host/name, or a file such as sqlite:/srv/hub.db.");
  let db: Kysely<HubSchema> | undefined;
  try {
    db = await connect(database);
    for (const tables of hubTables) await migrate(db, tables, isPostgres(database) ? "postgres" : "sqlite");
    return db as HubDb;
  } catch (error) {
    await db?.destroy();
    throw new Failure(`The database cannot be used: ${messageOf(error) || codeOf(error)}`);
  }
}
