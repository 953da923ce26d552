import { closeSync, openSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { Kysely } from "kysely";
import type { Dirs } from "../lib/dirs.ts";
import { attempt, Failure, messageOf } from "../lib/errors.ts";
import { makePrivateDir, statOf } from "../lib/fs/files.ts";
import { resident } from "../lib/resident.ts";
import { migrate } from "./migrate.ts";
import { openSqlite } from "./sqlite.ts";
import type { Tables } from "./tables.ts";

interface Open {
  inode: number | undefined;
  db: Promise<Kysely<unknown>>;
  migrated: Map<string, Promise<void>>;
}

const open = resident("store.databases", () => new Map<string, Open>());

export const databaseFile = (dirs: Dirs): string => join(dirs.state, "tenterhook.db");

const isCorruption = (error: unknown): boolean => /not a database|disk image is malformed/.test(messageOf(error));

/** A corrupt database is kept under another name, and the next use starts a new one. */
function setAside(file: string, inode: number | undefined): void {
  if (statOf(file)?.ino !== inode) return;
  const kept = `${file}.corrupt-${Date.now()}`;
  for (const ending of ["-wal", "-shm", ""]) attempt(() => renameSync(file + ending, kept + ending));
}

function connect(dirs: Dirs, file: string): Open {
  makePrivateDir(dirs.state);
  // SQLite gives its side files the mode of the main one. Closing a file that it has open would drop its locks.
  if (!statOf(file)) closeSync(openSync(file, "a", 0o600));
  const inode = statOf(file)?.ino;
  const onError = (error: unknown): void => void (isCorruption(error) && setAside(file, inode));
  const db = openSqlite(file, onError).catch((error: unknown) => {
    onError(error);
    open().delete(file);
    throw error;
  });
  return { inode, db, migrated: new Map() };
}

async function openOnce<Schema>(dirs: Dirs, tables: Tables<Schema>): Promise<Kysely<Schema>> {
  const file = databaseFile(dirs);
  let current = open().get(file);
  if (!current || current.inode !== statOf(file)?.ino) {
    current = connect(dirs, file);
    open().set(file, current);
  }
  const db = (await current.db) as Kysely<Schema>;
  const { migrated } = current;
  if (!migrated.has(tables.owner)) migrated.set(tables.owner, migrate(db, tables, "sqlite"));
  await migrated.get(tables.owner)?.catch((error: unknown) => {
    migrated.delete(tables.owner);
    throw error;
  });
  return db;
}

export async function openLocal<Schema>(dirs: Dirs, tables: Tables<Schema>): Promise<Kysely<Schema>> {
  try {
    return await openOnce(dirs, tables).catch((error: unknown) =>
      isCorruption(error) ? openOnce(dirs, tables) : Promise.reject(error),
    );
  } catch (error) {
    throw new Failure(`The database ${databaseFile(dirs)} cannot be used: ${messageOf(error)}`);
  }
}
