import { type Kysely, sql } from "kysely";
import type { Dirs } from "../../lib/dirs.ts";
import { drain } from "../../store/journal.ts";
import { openTables, type Tables } from "../../store/tables.ts";
import type { Shape } from "./shape.ts";

export interface ShapeSchema {
  shapes: Shape;
  /** When a reset was offered. */
  offers: { at: number };
}

export const shapeTables: Tables<ShapeSchema> = {
  owner: "shapes",
  migrations: [
    async ({ schema }) => {
      await schema
        .createTable("shapes")
        .addColumn("at", "bigint", (column) => column.notNull())
        .addColumn("host", "text", (column) => column.notNull())
        .addColumn("session", "text", (column) => column.notNull())
        .addColumn("kind", "text", (column) => column.notNull())
        .addColumn("size", "bigint", (column) => column.notNull())
        .addColumn("hash", "text", (column) => column.notNull())
        .execute();
      await schema.createIndex("shapes_session").on("shapes").columns(["session", "at"]).execute();
      await schema.createIndex("shapes_kind").on("shapes").columns(["kind", "at"]).execute();
      await schema
        .createTable("offers")
        .addColumn("at", "bigint", (column) => column.notNull())
        .execute();
    },
  ],
};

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
  await drain(dirs, "load", db, insertShapes);
  return db;
}
