import { utimesSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "libsql";
import { attempt, messageOf } from "./errors.ts";
import { makePrivateDir } from "./fs/files.ts";

/**
 * Takes a lock and returns its release, or undefined while another holds it. Node has no file locks, so this is
 * SQLite's: the system lets go of it when the process dies or the machine restarts, and no reused pid can fool it.
 */
export function tryLock(file: string, patienceMs = 0): (() => void) | undefined {
  makePrivateDir(dirname(file));
  const database = new Database(file);
  try {
    database.exec(`pragma busy_timeout = ${patienceMs}; pragma journal_mode = memory; begin exclusive`);
    // The file stays after the release. Its time keeps it from being pruned while it is in use.
    attempt(() => utimesSync(file, new Date(), new Date()));
    return () => {
      database.exec("rollback");
      database.close();
    };
  } catch (error) {
    database.close();
    if (/locked|busy/i.test(messageOf(error))) return undefined;
    throw error;
  }
}

/** Runs `work` once no other holder has the lock. Only the signal ends the wait. Where no lock can be made, it runs at once. */
export async function withLock<T>(file: string, signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
  let release: (() => void) | undefined;
  while (!release) {
    try {
      release = tryLock(file);
    } catch {
      return work();
    }
    if (!release) await sleep(50 + Math.random() * 50, undefined, { signal });
  }
  try {
    return await work();
  } finally {
    release();
  }
}
