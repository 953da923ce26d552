// A damaged database is set aside, and a new one takes its place. As each table is made there, it gets the rows that
// can still be read from the old file (salvage.ts).

import { closeSync, openSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt, codeOf, messageOf } from "../lib/errors.ts";
import { makePrivateDir, statOf } from "../lib/fs/files.ts";
import { isWindows } from "../lib/paths.ts";

export const isDamage = (error: unknown): boolean =>
  /not a database|disk image is malformed|malformed database schema|unsupported file format/.test(messageOf(error)) ||
  codeOf(error) === "SQLITE_IOERR_SHORT_READ";

/** Windows cannot rename a file that SQLite has open. This mark leaves that to the next process that finds it closed. */
const damageMark = (file: string, inode: number | undefined): string => `${file}-damaged-${inode}`;

/** Makes the file if it is not there. Gives its inode, by which `setAside` tells it from a later one. */
export function ensureDatabaseFile(file: string): number | undefined {
  makePrivateDir(dirname(file));
  const inode = statOf(file)?.ino;
  if (statOf(damageMark(file, inode))) setAside(file, inode);
  // SQLite gives its side files the mode of the main one. Closing a file that it has open would drop its locks.
  if (!statOf(file)) closeSync(openSync(file, "a", 0o600));
  return statOf(file)?.ino;
}

export function setAside(file: string, inode: number | undefined): void {
  if (statOf(file)?.ino !== inode) return;
  const kept = `${file}.corrupt-${Date.now()}`;
  for (const ending of ["-wal", "-shm", ""]) attempt(() => renameSync(file + ending, kept + ending));
  const mark = damageMark(file, inode);
  attempt(() => (statOf(kept) ? rmSync(mark, { force: true }) : isWindows && writeFileSync(mark, "")));
}

/** The file that was last set aside for this one. */
export function damagedBefore(file: string): string | undefined {
  const names = readdirSync(dirname(file)).filter((name) => name.match(/^(.+)\.corrupt-\d+$/)?.[1] === basename(file));
  const newest = names.sort().at(-1);
  return newest && join(dirname(file), newest);
}

/** For work that is safe to repeat. The second try has the new database. */
export const onceMoreIfDamaged = <T>(work: () => Promise<T>): Promise<T> =>
  work().catch((error: unknown) => (isDamage(error) ? work() : Promise.reject(error)));
