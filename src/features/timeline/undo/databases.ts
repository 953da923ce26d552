import { closeSync, openSync, readSync } from "node:fs";
import { attempt } from "../../../lib/errors.ts";
import { onDisk, statsAt } from "../paths.ts";
import type { Net } from "../store/changes.ts";
import type { Store } from "../store/database.ts";
import { versionNow, versionThen } from "../store/entries.ts";

// A SQLite database and its log only make sense as they were at one moment. With the wrong log it is corrupt.

const header = "SQLite format 3\0";

/** A file that is gone or empty may have been one. */
function mayBeDatabase(path: string): boolean {
  const stats = attempt(() => statsAt(path));
  if (!stats?.isFile() || !stats.size) return !stats || stats.isFile();
  const start = Buffer.alloc(header.length);
  attempt(() => {
    const descriptor = openSync(onDisk(path), "r");
    readSync(descriptor, start);
    closeSync(descriptor);
  });
  return start.toString("latin1") === header;
}

/** The database that a path is the log of, or else the path itself. */
export const databaseOf = (path: string): string => path.replace(/-(wal|journal)$/, "");

/** Adds the files that belong with a changed database or log, as they were before the first change to any of them. */
export function addDatabaseFiles(store: Store, nets: Map<string, Net>): void {
  for (const [path, { first, last }] of [...nets]) {
    const database = databaseOf(path);
    const partners = database === path ? [`${path}-wal`, `${path}-journal`] : [database];
    for (const partner of partners.filter((other) => !nets.has(other))) {
      const version = versionThen(store, partner, first - 1);
      if (version !== versionNow(store, partner) && mayBeDatabase(database))
        nets.set(partner, { before: version, after: version, first, last, interrupted: false });
    }
  }
}

/** The files that must stay as they are, because one that belongs with them cannot come back. */
export const partnersOf = (missing: readonly string[]): string[] =>
  missing
    .map(databaseOf)
    .filter(mayBeDatabase)
    .flatMap((database) => [database, `${database}-wal`, `${database}-journal`]);
