import type { Kysely } from "kysely";
import { defineRow, defineTables } from "../../store/tables.ts";
import type { Shape } from "./shape.ts";

/** One session's load at one prompt or stop. */
export interface Score {
  /** Empty here; on a hub, the machine that reported it. */
  machine: string;
  host: string;
  session: string;
  at: number;
  /** From 0 to 100. */
  load: number;
  /** The signals behind it, as JSON. */
  signals: string;
}

export interface LoadSchema {
  scores: Score;
}

const scoreRow = defineRow<Score>()(({ z, machine, name, text, count, time }) =>
  z.object({
    machine,
    host: name,
    session: name,
    at: time,
    load: count.max(100),
    signals: text(10_000),
  }),
);

export const loadTables = defineTables<LoadSchema>({
  owner: "load",
  migrations: [
    async ({ schema }) => {
      await schema
        .createTable("scores")
        .addColumn("machine", "text", (column) => column.notNull())
        .addColumn("host", "text", (column) => column.notNull())
        .addColumn("session", "text", (column) => column.notNull())
        .addColumn("at", "bigint", (column) => column.notNull())
        .addColumn("load", "integer", (column) => column.notNull())
        .addColumn("signals", "text", (column) => column.notNull())
        .addPrimaryKeyConstraint("scores_key", ["session", "host", "at", "machine"])
        .execute();
      await schema.createIndex("scores_at").on("scores").column("at").execute();
    },
  ],
  onHub: true,
  tables: {
    scores: {
      holds: "Load scores",
      perMachine: true,
      keep: { days: 30 },
      erase: true,
      hub: { kind: "score", row: scoreRow, key: ["session", "host", "at"], sync: {} },
    },
  },
});

export interface ShapeSchema {
  shapes: Shape;
  /** When a reset was offered. */
  offers: { at: number };
}

export const shapeTables = defineTables<ShapeSchema>({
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
  journal: "load",
  beforeRead: async (dirs) => (await import("./shapes.ts")).openShapes(dirs),
  tables: {
    shapes: { holds: "The kind and size of each event", keep: { days: 7 }, erase: true },
    offers: { holds: "When a reset was offered", keep: { days: 7 }, erase: true },
  },
});

const minute = 60_000;

/** The share of a score that is left after `ms` with no new one. A short pause is no rest yet. */
export const afterRest = (ms: number): number => 0.5 ** (Math.max(0, ms - 5 * minute) / (15 * minute));

/** By then nothing is left of any score. */
export const restedMs = 120 * minute;

export const loadAt = (score: Pick<Score, "at" | "load"> | undefined, time: number): number =>
  score ? Math.round(score.load * afterRest(time - score.at)) : 0;

export const latestScore = (db: Kysely<LoadSchema>, host: string, session: string): Promise<Score | undefined> =>
  db
    .selectFrom("scores")
    .selectAll()
    .where("session", "=", session)
    .where("host", "=", host)
    .orderBy("at", "desc")
    .limit(1)
    .executeTakeFirst();

export interface LoadPoint {
  /** The start of the step. */
  at: number;
  /** The highest load of any session within it, from 0 to 100. */
  load: number;
}

/** The 24 hours up to `now` in 48 half-hour steps, oldest first. */
export async function dayChart(db: Kysely<LoadSchema>, now = Date.now(), machine?: string): Promise<LoadPoint[]> {
  const stepMs = 30 * minute;
  const start = (Math.floor(now / stepMs) - 47) * stepMs;
  // A hub has many scores a second, so the database gives each minute's highest.
  const scores = await db
    .selectFrom("scores")
    .select(({ eb, fn, lit }) => [
      eb("at", "/", lit(minute)).as("minute"),
      fn.max("at").as("at"),
      fn.max("load").as("load"),
    ])
    .where("at", ">=", start - restedMs)
    .where("at", "<=", now)
    .$if(machine !== undefined, (query) => query.where("machine", "=", machine ?? ""))
    .groupBy("minute")
    .orderBy("minute")
    .execute();
  return Array.from({ length: 48 }, (_, step) => {
    const at = start + step * stepMs;
    const carried = loadAt(
      scores.findLast((score) => score.at < at),
      at,
    );
    const within = scores.filter((score) => score.at >= at && score.at < at + stepMs);
    return { at, load: within.reduce((highest, { load }) => Math.max(highest, load), carried) };
  });
}
