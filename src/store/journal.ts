import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Kysely } from "kysely";
import type { Dirs } from "../lib/dirs.ts";
import { listFolder, statOf } from "../lib/fs/files.ts";
import { appendJsonLines, parseJsonLines, readBytes } from "../lib/fs/jsonl.ts";
import { intact, type Stored } from "./json.ts";
import { defineTables, openTables } from "./tables.ts";

// Frequent events only append a line to a file, which needs no database and survives the daemon. Readers move the lines
// into tables, and keep their place in the same transaction, so each line counts once however many processes take part.

interface Schema {
  journal: { file: string; taken: number };
}

export const journalTables = defineTables<Schema>({
  owner: "journal",
  migrations: [
    (db) =>
      db.schema
        .createTable("journal")
        .addColumn("file", "text", (column) => column.primaryKey())
        .addColumn("taken", "bigint", (column) => column.notNull())
        .execute(),
  ],
  tables: { journal: { holds: "How far each journal file was read", keep: { own: "With its file" }, erase: true } },
});

const hourMs = 3_600_000;

/** Holds the journals, and whatever else goes when observations are erased. */
export const observedDir = (dirs: Dirs): string => join(dirs.state, "observed");

export function append(dirs: Dirs, journal: string, entry: { at: number }): void {
  const file = join(observedDir(dirs), `${journal}.${Math.floor(Date.now() / hourMs)}.jsonl`);
  appendJsonLines(file, [entry]);
}

const filesOf = (dirs: Dirs, journal: string): string[] =>
  listFolder(observedDir(dirs))
    .filter((name) => name.startsWith(`${journal}.`))
    .sort();

async function unread(db: Kysely<Schema>, dirs: Dirs, journal: string) {
  const places = await db.selectFrom("journal").selectAll().execute();
  return filesOf(dirs, journal).flatMap((file) => {
    const size = statOf(join(observedDir(dirs), file))?.size ?? 0;
    const taken = places.find((place) => place.file === file)?.taken ?? 0;
    // A file that is shorter than our place in it was deleted and begun again.
    return size === taken ? [] : [{ file, from: size < taken ? 0 : taken, size }];
  });
}

function wholeLines(path: string, from: number, size: number): Buffer {
  const bytes = readBytes(path, from, size);
  return bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
}

/** Hands the lines that are new and fit `schema` to `take`, in order, within one transaction on `db`. */
export async function drain<Entry, Other>(
  dirs: Dirs,
  journal: string,
  schema: Stored<Entry>,
  db: Kysely<Other>,
  take: (change: Kysely<Other>, entries: Entry[]) => Promise<void>,
): Promise<void> {
  if (!(await unread(await openTables(dirs, journalTables), dirs, journal)).length) return;
  await db.transaction().execute(async (change) => {
    const places = change as unknown as Kysely<Schema>;
    for (const { file, from, size } of await unread(places, dirs, journal)) {
      const bytes = wholeLines(join(observedDir(dirs), file), from, size);
      await take(change, intact(schema, parseJsonLines(bytes.toString())));
      const taken = from + bytes.length;
      await places
        .insertInto("journal")
        .values({ file, taken })
        .onConflict((conflict) => conflict.column("file").doUpdateSet({ taken }))
        .execute();
    }
  });
}

/** Deletes a journal's files that were last written before `time`. Drain it first, or their lines are lost. */
export async function pruneJournal(dirs: Dirs, journal: string, time = Date.now() - 2 * hourMs): Promise<void> {
  const db = await openTables(dirs, journalTables);
  await db.transaction().execute(async (change) => {
    for (const file of filesOf(dirs, journal)) {
      const path = join(observedDir(dirs), file);
      if ((statOf(path)?.mtimeMs ?? 0) >= time) continue;
      rmSync(path, { force: true });
      await change.deleteFrom("journal").where("file", "=", file).execute();
    }
  });
}
