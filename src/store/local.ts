import { join } from "node:path";
import { CompiledQuery, type Kysely, sql } from "kysely";
import type { Dirs } from "../lib/dirs.ts";
import { Failure, messageOf } from "../lib/errors.ts";
import { statOf } from "../lib/fs/files.ts";
import { resident } from "../lib/resident.ts";
import { damagedBefore, ensureDatabaseFile, isDamage, onceMoreIfDamaged, setAside } from "./damage.ts";
import { migrate } from "./migrate.ts";
import { salvage, type TableSql, tablesQuery } from "./salvage.ts";
import { type OnError, openSqlite } from "./sqlite.ts";
import type { Tables } from "./tables.ts";

interface Open {
  inode: number | undefined;
  db: Promise<Kysely<unknown>>;
  migrated: Map<string, Promise<void>>;
  /** The owners' tables that are migrated, and in use. */
  ready: Set<Tables>;
}

const open = resident("store.databases", () => new Map<string, Open>());

export const databaseFile = (dirs: Dirs): string => join(dirs.state, "tenterhook.db");

function connect(dirs: Dirs, file: string): Open {
  const inode = ensureDatabaseFile(file);
  const ready = new Set<Tables>();
  const onError: OnError = async (error, canRetry) => {
    if (!isDamage(error)) return undefined;
    setAside(file, inode);
    let successor: Kysely<unknown> | undefined;
    if (canRetry && statOf(file)?.ino !== inode) for (const tables of ready) successor = await openOnce(dirs, tables);
    return successor;
  };
  const db = openSqlite(file, onError).catch(async (error: unknown) => {
    open().delete(file);
    await onError(error, false);
    throw error;
  });
  return { inode, db, migrated: new Map(), ready };
}

async function recover<Schema>(db: Kysely<Schema>, file: string, { tables }: Tables<Schema>): Promise<void> {
  const damaged = damagedBefore(file);
  if (!damaged) return;
  const own = (await sql.raw<TableSql>(tablesQuery).execute(db)).rows.filter(({ name }) => name in tables);
  for (const insert of salvage(damaged, own)) await db.executeQuery(CompiledQuery.raw(insert.sql, insert.values));
}

async function openOnce<Schema>(dirs: Dirs, tables: Tables<Schema>): Promise<Kysely<Schema>> {
  const file = databaseFile(dirs);
  let current = open().get(file);
  if (!current || current.inode !== statOf(file)?.ino) {
    current = connect(dirs, file);
    open().set(file, current);
  }
  const db = (await current.db) as Kysely<Schema>;
  const { migrated, ready, inode } = current;
  if (!migrated.has(tables.owner))
    migrated.set(
      tables.owner,
      migrate(db, tables, "sqlite", (change) => recover(change, file, tables)),
    );
  await migrated.get(tables.owner)?.catch((error: unknown) => {
    migrated.delete(tables.owner);
    throw error;
  });
  // The migration may have come upon damage.
  if (!ready.has(tables as Tables) && inode !== statOf(file)?.ino) return openOnce(dirs, tables);
  ready.add(tables as Tables);
  return db;
}

export async function openLocal<Schema>(dirs: Dirs, tables: Tables<Schema>): Promise<Kysely<Schema>> {
  try {
    return await onceMoreIfDamaged(() => openOnce(dirs, tables));
  } catch (error) {
    throw new Failure(`The database ${databaseFile(dirs)} cannot be used: ${messageOf(error)}`);
  }
}
