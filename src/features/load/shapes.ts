import { type Kysely, sql } from "kysely";
import * as v from "valibot";
import type { Dirs } from "../../lib/dirs.ts";
import { drain } from "../../store/journal.ts";
import { type Stored, word } from "../../store/json.ts";
import { openTables } from "../../store/tables.ts";
import type { Shape } from "./shape.ts";
import { type ShapeSchema, shapeTables } from "./table.ts";

const storedShape: Stored<Shape> = v.object({
  at: v.number(),
  size: v.number(),
  host: v.string(),
  session: v.string(),
  hash: v.string(),
  kind: word<Shape["kind"]>(),
});

/** One statement, whatever the number of rows: each different one would be prepared and kept. */
export async function insertShapes(db: Kysely<ShapeSchema>, shapes: Shape[]): Promise<void> {
  const rows = shapes.map(({ at, host, session, kind, size, hash }) => [at, host, session, kind, size, hash]);
  await sql`insert or ignore into shapes (at, host, session, kind, size, hash)
    select value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 5
    from json_each(${JSON.stringify(rows)})`.execute(db);
}

/** The table of shapes, with the journal taken in. */
export async function openShapes(dirs: Dirs): Promise<Kysely<ShapeSchema>> {
  const db = await openTables(dirs, shapeTables);
  await drain(dirs, "load", storedShape, db, insertShapes);
  return db;
}
