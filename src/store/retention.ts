import { readdirSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate as yieldToLoop } from "node:timers/promises";
import { type Kysely, sql } from "kysely";
import type { Dirs } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { statOf } from "../lib/fs/files.ts";
import { logFailure } from "../lib/log.ts";
import { pruneJournal } from "./journal.ts";
import { isNamed, type StateFile } from "./state-files.ts";
import { type NamedTable, openTables, type Registry, type Tables, tablesIn } from "./tables.ts";

/** All that this machine stores. */
export interface Declared {
  registry: Registry;
  files: readonly StateFile[];
}

const dayMs = 86_400_000;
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

const ownRows = ({ perMachine }: NamedTable): string => (perMachine ? "machine = ''" : "true");

const namesIn = (folder: string, recursive = false): string[] =>
  attempt(() => readdirSync(folder, { recursive, encoding: "utf8" })) ?? [];

const pathsOf = (dirs: Dirs, file: StateFile): string[] =>
  namesIn(dirs.state).flatMap((name) => (isNamed(file, name) ? join(dirs.state, name) : []));

/** Removes the files at or under `path` that were last written before `time`, or with `folders` its old subfolders. */
async function removeOlder(path: string, time: number, folders = false): Promise<void> {
  for (const name of folders ? namesIn(path) : ["", ...namesIn(path, true)]) {
    const stats = statOf(join(path, name));
    if (stats && (folders || stats.isFile()) && stats.mtimeMs < time)
      await rm(join(path, name), { recursive: true, force: true });
  }
}

/** The time before which a table's rows are past its limit, if any are. */
async function cutoffOf(db: Kysely<unknown>, table: NamedTable, now: number): Promise<number | undefined> {
  const { keep, name, age } = table;
  if (keep === "forever" || "own" in keep) return undefined;
  if ("days" in keep) return now - keep.days * dayMs;
  const { rows } = await sql<{ time: number }>`select ${sql.ref(age)} as time from ${sql.table(name)}
    where ${sql.raw(ownRows(table))} order by 1 desc limit 1 offset ${keep.rows - 1}`.execute(db);
  return rows[0]?.time;
}

async function pruneTables(dirs: Dirs, tables: Tables, now: number): Promise<void> {
  const db = await openTables(dirs, tables);
  await tables.beforeRead?.(dirs);
  if (tables.journal) await pruneJournal(dirs, tables.journal);
  for (const table of tablesIn([tables])) {
    const time = await cutoffOf(db, table, now);
    if (time !== undefined) await deleteOlder(db, table, time, { where: ownRows(table) });
  }
}

async function pruneFiles(dirs: Dirs, file: StateFile, now: number): Promise<void> {
  const { keep } = file;
  if (keep === "forever") return;
  for (const path of pathsOf(dirs, file))
    await ("days" in keep ? removeOlder(path, now - keep.days * dayMs, keep.folders) : keep.prune?.(dirs));
}

/** Deletes what is past its declared limit. A part that fails is logged, and holds up no other. */
export async function prune(dirs: Dirs, { registry, files }: Declared, now = Date.now()): Promise<void> {
  for (const tables of registry) await pruneTables(dirs, tables, now).catch(logFailure(dirs, "retention"));
  for (const file of files) await pruneFiles(dirs, file, now).catch(logFailure(dirs, "retention"));
}

/**
 * Deletes all that is declared as erased, and rewrites the database so that no deleted row lingers in it.
 * `inUseSince` is a time before any running session began: a gate needs what it stored since then to judge the turn.
 */
export async function erase(dirs: Dirs, { registry, files }: Declared, inUseSince: number): Promise<void> {
  // A journal that is read after this would bring rows back, so files go first.
  for (const file of files) {
    for (const path of file.erase ? pathsOf(dirs, file) : []) {
      if (file.erase === true) rmSync(path, { recursive: true, force: true });
      else await removeOlder(path, inUseSince);
    }
  }
  let db: Kysely<unknown> | undefined;
  for (const tables of registry) {
    db = await openTables(dirs, tables);
    for (const table of tablesIn([tables])) {
      if (!table.erase) continue;
      const rule = table.erase === "unless in use" ? { where: `${table.age} < ${inUseSince}` } : table.erase;
      const where = `${ownRows(table)} and (${rule === true ? "true" : rule.where})`;
      await sql`delete from ${sql.table(table.name)} where ${sql.raw(where)}`.execute(db);
    }
  }
  if (!db) return;
  await sql`vacuum`.execute(db);
  await sql`pragma wal_checkpoint(truncate)`.execute(db);
}
