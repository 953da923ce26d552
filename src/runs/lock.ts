import { dirname } from "node:path";
import Database from "libsql";
import { messageOf } from "../lib/errors.ts";
import { makePrivateDir } from "../lib/fs/files.ts";

/**
 * Takes a lock and returns its release, or undefined while another holds it. Node has no file locks, so this is
 * SQLite's: the system lets go of it when the process dies or the machine restarts, and no reused pid can fool it.
 */
export function tryLock(file: string, patienceMs = 0): (() => void) | undefined {
  makePrivateDir(dirname(file));
  const database = new Database(file);
  try {
    database.exec(`pragma busy_timeout = ${patienceMs}; pragma journal_mode = memory; begin exclusive`);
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
