import { join } from "node:path";
import Database from "libsql";
import type { Dirs } from "../../../lib/dirs.ts";
import { attempt, Failure, messageOf } from "../../../lib/errors.ts";
import { listFolder, statOf } from "../../../lib/fs/files.ts";
import { resident } from "../../../lib/resident.ts";
import { damagedBefore, ensureDatabaseFile, isDamage, setAside } from "../../../store/damage.ts";
import { timelineDir } from "../paths.ts";
import type { Moment } from "../site.ts";
import { recover } from "./recover.ts";
import { formatVersion, schema } from "./schema.ts";

type Value = string | number | bigint | Buffer | null | undefined;

/**
 * The timeline's own SQLite file, apart from the main database so that damage to that one loses no work. It is used
 * without Kysely: a scan runs a statement for each file, and a transaction must never be open across an `await`.
 */
export interface Store {
  dirs: Dirs;
  folder: string;
  value<T>(sql: string, ...values: Value[]): T | undefined;
  row<T>(sql: string, ...values: Value[]): T | undefined;
  rows<T>(sql: string, ...values: Value[]): T[];
  /** Gives the id of the row that it inserted. */
  run(sql: string, ...values: Value[]): number;
  exec(sql: string): void;
  /** Work that writes nothing sees one state, and takes the lock once and not for each statement. */
  read<T>(work: () => T): T;
  /** All of the work or none, with other processes' writes kept out. */
  write<T>(work: () => T): T;
  /** Aborts once the file was erased or set aside. */
  closed: AbortSignal;
}

const busyMs = 10_000;
const dayMs = 86_400_000;

const stores = resident("timeline.stores", () => new Map<string, { store: Store; inode?: number; close(): void }>());

export const databaseFile = (dirs: Dirs): string => join(timelineDir(dirs), "timeline.db");

export const oldSnapshotsDir = (dirs: Dirs): string => join(dirs.state, "snapshots");

/** Of the snapshots of format 1 that are still to be migrated, oldest first. */
export const oldSnapshotIds = (dirs: Dirs): number[] =>
  listFolder(oldSnapshotsDir(dirs))
    .filter((name) => /^\d+$/.test(name))
    .map(Number)
    .sort((a, b) => a - b);

function storeOn(
  database: Database.Database,
  dirs: Dirs,
  closed: AbortSignal,
  onError: (error: unknown) => void,
): Store {
  const statements = new Map<string, { statement: Database.Statement; columns: string[] }>();
  const prepared = (sql: string): { statement: Database.Statement; columns: string[] } => {
    let known = statements.get(sql);
    if (!known) {
      const statement = database.prepare(sql);
      const columns = statement.columns().map(({ name }) => name);
      known = { statement: columns.length ? statement.raw(true) : statement, columns };
      statements.set(sql, known);
    }
    return known;
  };
  // Rows come as one JSON text: libsql's own cursors hold native memory until the garbage collector happens to run.
  const jsonQueries = new Map<string, string>();
  const asJson = (sql: string): string => {
    if (!jsonQueries.has(sql)) {
      const fields = prepared(sql).columns.map((name) => `'${name}', "${name}"`);
      jsonQueries.set(sql, `select json_group_array(json_object(${fields})) from (${sql})`);
    }
    return jsonQueries.get(sql) as string;
  };
  const guarded = <T>(work: () => T): T => {
    // libsql aborts the process on the use of a closed database.
    if (closed.aborted) throw new Failure("The timeline was erased, or found damaged, while it was in use.");
    try {
      return work();
    } catch (error) {
      onError(error);
      throw error;
    }
  };
  const bound = (values: Value[]): unknown[] => values.map((value) => value ?? null);
  const first = (sql: string, values: Value[]): unknown[] | undefined =>
    guarded(() => prepared(sql).statement.get(bound(values)) as unknown[] | undefined);
  const exec = (sql: string): void => void guarded(() => database.exec(sql));
  let isInside = false;
  function transaction<T>(begin: string, work: () => T): T {
    if (isInside) return work();
    exec(begin);
    isInside = true;
    try {
      const result = work();
      exec("commit");
      return result;
    } catch (error) {
      if (database.inTransaction) attempt(() => exec("rollback"));
      throw error;
    } finally {
      isInside = false;
    }
  }
  return {
    dirs,
    folder: timelineDir(dirs),
    closed,
    exec,
    value: <T>(sql: string, ...values: Value[]) => (first(sql, values)?.[0] ?? undefined) as T | undefined,
    row<T>(sql: string, ...values: Value[]) {
      const found = first(sql, values);
      return found && (Object.fromEntries(prepared(sql).columns.map((name, at) => [name, found[at]])) as T);
    },
    rows<T>(sql: string, ...values: Value[]) {
      const query = guarded(() => asJson(sql));
      return JSON.parse(first(query, values)?.[0] as string) as T[];
    },
    run: (sql, ...values) => Number(guarded(() => prepared(sql).statement.run(bound(values))).lastInsertRowid),
    read: (work) => transaction("begin", work),
    write: (work) => transaction("begin immediate", work),
  };
}

function prepare(store: Store): void {
  store.exec(`pragma busy_timeout = ${busyMs}; pragma synchronous = normal`);
  // A checkpoint waits for the disk. The daemon makes one while nobody waits, mostly before this many pages.
  store.exec("pragma wal_autocheckpoint = 2000; pragma journal_size_limit = 1048576");
  const version = (): number => store.value<number>("pragma user_version") ?? 0;
  if (version() > formatVersion) throw new Failure("The timeline was saved by a newer Tenterhook. Upgrade to use it.");
  if (version()) return;
  // The switch to WAL does not wait for another process that is making it.
  for (const until = Date.now() + busyMs; ; ) {
    try {
      store.exec("pragma auto_vacuum = incremental; pragma journal_mode = wal");
      break;
    } catch (error) {
      if (Date.now() > until || !/locked|busy/i.test(messageOf(error))) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
  }
  store.write(() => {
    if (version()) return;
    store.exec(`${schema}; pragma user_version = ${formatVersion}`);
    // Snapshots of format 1 keep their ids.
    store.run(
      "insert into sqlite_sequence values ('steps', cast(? as integer))",
      oldSnapshotIds(store.dirs).at(-1) ?? 0,
    );
    const damaged = damagedBefore(databaseFile(store.dirs));
    if (damaged) recover(store, damaged);
  });
}

function connect(dirs: Dirs, file: string): Store {
  const inode = ensureDatabaseFile(file);
  const database = new Database(file);
  const closing = new AbortController();
  const store = storeOn(database, dirs, closing.signal, (error) => isDamage(error) && setAside(file, inode));
  const close = (): void => {
    closing.abort();
    stores().delete(file);
    attempt(() => database.close());
  };
  try {
    prepare(store);
  } catch (error) {
    close();
    throw error;
  }
  stores().set(file, { store, inode, close });
  return store;
}

export const closeStore = (dirs: Dirs): void => stores().get(databaseFile(dirs))?.close();

/** False once the file was erased or set aside. The store is then closed, and its watches end. */
export function isOpen(store: Store): boolean {
  const known = stores().get(databaseFile(store.dirs));
  if (known?.store === store && known.inode !== statOf(databaseFile(store.dirs))?.ino) known.close();
  return !store.closed.aborted;
}

export function openStore(dirs: Dirs): Store {
  const file = databaseFile(dirs);
  const known = stores().get(file);
  if (known && isOpen(known.store)) return known.store;
  try {
    return connect(dirs, file);
  } catch (error) {
    if (isDamage(error)) return connect(dirs, file);
    throw error instanceof Failure ? error : new Failure(`The timeline in ${file} cannot be used: ${messageOf(error)}`);
  }
}

/** Declares what this process remembers beside a store. It is forgotten with the store. */
export function beside<T>(create: (store: Store) => T): (store: Store) => T {
  const parts = new WeakMap<Store, T>();
  return (store) => {
    if (!parts.has(store)) parts.set(store, create(store));
    return parts.get(store) as T;
  };
}

export const momentOf = (store: Store): Moment =>
  store.value<number>("select seq from sqlite_sequence where name = 'changes'") ?? 0;

/** Differs after any write, by this process or another. */
export const writeStamp = (store: Store): string =>
  `${store.value("select total_changes()")} ${store.value("pragma data_version")}`;

export const counter = (store: Store, name: string): number =>
  store.value<number>("select value from counters where name = ?", name) ?? 0;

export const setCounter = (store: Store, name: string, value: number): void =>
  void store.run("insert or replace into counters values (?, ?)", name, value);

export const addToCounter = (store: Store, name: string, amount: number): void =>
  void store.run(
    "insert into counters values (?, ?) on conflict do update set value = value + excluded.value",
    name,
    amount,
  );

const dayLastRead = beside(() => ({ day: 0, began: 0 }));

/** Counts the days on which Tenterhook ran. However far the clock jumps, that is one day. */
export function dayOfUse(store: Store): number {
  const last = dayLastRead(store);
  if (Math.abs(Date.now() - last.began) < dayMs) return last.day;
  const isNewDay = (): boolean => Math.abs(Date.now() - counter(store, "day began")) >= dayMs;
  if (isNewDay())
    store.write(() => {
      if (!isNewDay()) return;
      setCounter(store, "day began", Date.now());
      addToCounter(store, "day", 1);
    });
  return Object.assign(last, { day: counter(store, "day"), began: counter(store, "day began") }).day;
}
