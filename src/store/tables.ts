import type { Kysely } from "kysely";
import type { ZodObject, ZodType } from "zod";
import type { Dirs } from "../lib/dirs.ts";
import { lazy } from "../lib/memo.ts";

export type Engine = "sqlite" | "postgres";

export type Migration<Schema> = (db: Kysely<Schema>, engine: Engine) => Promise<unknown>;

export type Fields = typeof import("./fields.ts");

/** Declares the schema of a row as it travels to and from a hub. It must give a `Row`. */
export const defineRow =
  <Row>() =>
  <Shape extends ZodObject & ZodType<Row>>(build: (fields: Fields) => Shape): typeof build =>
    build;

/** How a machine reports a table's rows to its hub. The table needs the columns `machine` and `session`. */
export interface Sync<Schema> {
  /** For rows that change. They are sent again on each update, and those that match `where` on joining a hub. */
  live?: {
    where: string;
    /** While a row matches this too, the daemon stays, or the hub would take the row for lost. */
    busy: string;
  };
  /** Its rows are sent again on each update, though they are not `live`. */
  updates?: boolean;
  /** A full queue drops other rows, but never these. */
  neverDropped?: boolean;
  /** Reads the row with this key, if `row` is not how it is stored. */
  load?(db: Kysely<Schema>, key: string[]): Promise<unknown>;
  /** Stores reported rows, and resolves to those that are new. By default, a row whose key is there is ignored. */
  save?(db: Kysely<Schema>, rows: never[]): Promise<unknown>;
}

/** What a table holds, and what becomes of it. A `where` is SQL. */
export interface Table<Schema = unknown> {
  holds: string;
  /** It has a `machine` column. Retention and `erase` leave the rows of other machines to the hub. */
  perMachine?: boolean;
  /** The column that says how old a row is. `at` by default. */
  age?: string;
  /** A limit by count loses nothing to a clock that jumps. `own` says how the owner bounds it. */
  keep: { days: number } | { rows: number } | { own: string } | "forever";
  /** What `tenterhook erase` deletes. `unless in use` spares rows written since a session that still runs began. */
  erase: boolean | "unless in use" | { where: string };
  /** For rows that a hub keeps for its machines, until its `--retain`. */
  hub?: {
    /** Their name in reports and in the audit trail. */
    kind: string;
    row(fields: Fields): ZodObject;
    /** The columns that tell one machine's rows apart. */
    key: readonly string[];
    /** Absent if the rows are written on the hub itself. */
    sync?: Sync<Schema>;
    /** The audit trail lists them, by `at` and `id`. */
    audit?: boolean;
    /** Turns stored rows into what the audit trail shows, if those differ. */
    present?(db: Kysely<Schema>, rows: never[]): object[] | Promise<object[]>;
  };
}

/** The tables of one owner. They share a version, because one migration can change several. */
export interface Tables<Schema = unknown> {
  owner: string;
  /** The version is the count of these. Append only: a released migration never changes, and reads no live list. */
  migrations: readonly Migration<Schema>[];
  tables: { [Name in keyof Schema]: Table<Schema> };
  /** A hub's database has these tables too. */
  onHub?: boolean;
  /** The journal that feeds these tables. Retention deletes its files once `beforeRead` has taken them in. */
  journal?: string;
  /** Brings the local tables up to date, before they are synced or pruned. */
  beforeRead?(dirs: Dirs): Promise<unknown>;
}

/** List the result in `features/tables.ts`. */
export const defineTables = <Schema>(tables: Tables<Schema>): Tables<Schema> => tables;

/** Every owner's tables. */
export type Registry = readonly Tables[];

export type NamedTable = Table & { name: string; age: string };

export const tablesIn = (registry: Registry): NamedTable[] =>
  registry.flatMap(({ tables }) =>
    Object.entries<Table>(tables).map(([name, table]) => ({ name, age: "at", ...table })),
  );

export type SyncedTable = NamedTable & Required<Pick<NonNullable<Table["hub"]>, "kind" | "row" | "key" | "sync">>;

export const syncedTables = (registry: Registry): SyncedTable[] =>
  tablesIn(registry).flatMap((table) => (table.hub?.sync ? { ...table, ...table.hub, sync: table.hub.sync } : []));

const local = lazy(() => {
  // libsql finds its binary through a diagnostic report, which would look up the name of each open socket's peer.
  Object.assign(process.report, { excludeNetwork: true });
  return import("./local.ts");
});

/** This user's database, with these tables brought up to date. SQLite is loaded on the first call. */
export const openTables = async <Schema>(dirs: Dirs, tables: Tables<Schema>): Promise<Kysely<Schema>> =>
  (await local()).openLocal(dirs, tables);
