import type { CreateTableBuilder, Kysely } from "kysely";
import { inChunks } from "../../store/chunks.ts";
import type { Origin } from "../../store/fields.ts";
import { defineRow, defineTables } from "../../store/tables.ts";

/** In the order that they are listed: those that need a person first. */
export const sessionStates = ["waiting", "working", "idle"] as const;
export type SessionState = (typeof sessionStates)[number];

export interface SessionRow extends Origin {
  /** Empty outside git and on a detached HEAD. */
  branch: string;
  /** The id of the unattended run whose session this is, if any. */
  run: string;
  state: SessionState;
  /** When it entered that state. */
  since: number;
  /** What it waits for, or why it is idle or has ended. Often empty. */
  detail: string;
  /** How many are running. */
  subagents: number;
  /** The gates' last result in its worktree, in a few words. Empty if there is none. */
  gates: string;
  /** From 0 to 100. */
  load: number;
  startedAt: number;
  /** Its last event. */
  seenAt: number;
  /** 0 while it lives. */
  endedAt: number;
  /** When anything in this row last changed. */
  changedAt: number;
}

export interface SessionSchema {
  sessions: SessionRow;
}

const key = ["machine", "host", "session"] as const;

export const sessionRow = defineRow<SessionRow>()(({ z, origin, name, clipped, count, time }) =>
  z.object({
    ...origin,
    branch: clipped(300),
    run: name.default(""),
    state: z.enum(sessionStates),
    since: time,
    detail: clipped(1000),
    subagents: count,
    gates: clipped(1000),
    load: count.max(100),
    startedAt: time,
    seenAt: time,
    endedAt: time,
    changedAt: time,
  }),
);

export const sessionTables = defineTables<SessionSchema>({
  owner: "sessions",
  migrations: [
    async ({ schema }) => {
      const columns = {
        text: ["machine", "host", "session", "project", "branch", "state", "detail", "gates"],
        integer: ["subagents", "load"],
        bigint: ["since", "startedAt", "seenAt", "endedAt", "changedAt"],
      };
      let table: CreateTableBuilder<"sessions", string> = schema.createTable("sessions");
      for (const type of ["text", "integer", "bigint"] as const) {
        for (const name of columns[type]) table = table.addColumn(name, type, (column) => column.notNull());
      }
      await table.addPrimaryKeyConstraint("sessions_key", ["machine", "host", "session"]).execute();
      await schema.createIndex("sessions_ended").on("sessions").column("endedAt").execute();
      await schema.createIndex("sessions_changed").on("sessions").column("changedAt").execute();
      await schema.createIndex("sessions_project").on("sessions").columns(["project", "seenAt"]).execute();
    },
    ({ schema }) =>
      schema
        .alterTable("sessions")
        .addColumn("run", "text", (column) => column.notNull().defaultTo(""))
        .execute(),
  ],
  onHub: true,
  journal: "status",
  beforeRead: async (dirs) => (await import("./sessions.ts")).currentSessions(dirs),
  tables: {
    sessions: {
      holds: "Each session's state",
      perMachine: true,
      age: "changedAt",
      keep: { days: 30 },
      erase: true,
      hub: {
        kind: "session",
        row: sessionRow,
        key: ["host", "session"],
        sync: { live: { where: "endedAt = 0", busy: "state != 'idle'" }, save: upsertSessions },
      },
    },
  },
});

export interface ActivitySchema {
  /** `open` is 1 until the session's row in `sessions` shows its end. */
  activity: { key: string; open: number; seenAt: number; json: string };
}

export const activityTables = defineTables<ActivitySchema>({
  owner: "activity",
  migrations: [
    async ({ schema }) => {
      await schema
        .createTable("activity")
        .addColumn("key", "text", (column) => column.primaryKey())
        .addColumn("open", "integer", (column) => column.notNull())
        .addColumn("seenAt", "bigint", (column) => column.notNull())
        .addColumn("json", "text", (column) => column.notNull())
        .execute();
      await schema.createIndex("activity_open").on("activity").column("open").execute();
    },
  ],
  tables: {
    activity: { holds: "What each session's events add up to", age: "seenAt", keep: { days: 30 }, erase: true },
  },
});

/** Adds or replaces rows. One that is older than the stored one is dropped, so a report may arrive late or twice. */
export async function upsertSessions(db: Kysely<SessionSchema>, rows: readonly SessionRow[]): Promise<void> {
  // PostgreSQL lets one statement change a row once, and two that take rows in different orders can deadlock.
  const oldestFirst = rows.toSorted((a, b) => a.changedAt - b.changedAt);
  const newest = new Map(oldestFirst.map((row) => [JSON.stringify(key.map((name) => row[name])), row]));
  for (const chunk of inChunks([...newest].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row))) {
    const changing = Object.keys(chunk[0] ?? {}).filter(
      (name) => !key.some((part) => part === name),
    ) as (keyof SessionRow)[];
    await db
      .insertInto("sessions")
      .values(chunk)
      .onConflict((conflict) =>
        conflict
          .columns(key)
          .doUpdateSet(({ ref }) => Object.fromEntries(changing.map((name) => [name, ref(`excluded.${name}`)])))
          .whereRef("sessions.changedAt", "<=", "excluded.changedAt"),
      )
      .execute();
  }
}

/** Those that wait come first, the longest wait on top. The others follow, the latest change on top. */
export const byUrgency = (a: SessionRow, b: SessionRow): number =>
  Math.sign(a.endedAt) - Math.sign(b.endedAt) ||
  sessionStates.indexOf(a.state) - sessionStates.indexOf(b.state) ||
  (a.state === "waiting" ? a.since - b.since : b.since - a.since);

export interface SessionFilter {
  /** Also those that ended at this time or later. */
  endedSince?: number;
  machine?: string;
  limit?: number;
}

/** The living sessions as stored, by urgency. On this machine, `currentSessions` brings them up to date first. */
export async function listSessions(
  db: Kysely<SessionSchema>,
  { endedSince = Number.MAX_SAFE_INTEGER, machine, limit }: SessionFilter = {},
): Promise<SessionRow[]> {
  const rows = await db
    .selectFrom("sessions")
    .selectAll()
    .where((row) => row.or([row("endedAt", "=", 0), row("endedAt", ">=", endedSince)]))
    .$if(machine !== undefined, (query) => query.where("machine", "=", machine ?? ""))
    .execute();
  return rows.sort(byUrgency).slice(0, limit);
}

/** This machine's sessions in one worktree, the latest first. */
export const sessionsIn = (db: Kysely<SessionSchema>, project: string, limit: number): Promise<SessionRow[]> =>
  db
    .selectFrom("sessions")
    .selectAll()
    .where("project", "=", project)
    .where("machine", "=", "")
    .orderBy("seenAt", "desc")
    .limit(limit)
    .execute();

/** Ends the reported sessions that were last heard of before `time`. A later report brings one back. */
export async function endSilentSessions(db: Kysely<SessionSchema>, time: number): Promise<void> {
  await db
    .updateTable("sessions")
    .set(({ ref }) => ({ state: "idle", endedAt: ref("changedAt"), subagents: 0, detail: "its machine went silent" }))
    .where("machine", "!=", "")
    .where("endedAt", "=", 0)
    .where("changedAt", "<", time)
    .execute();
}

/** One row for each session, this machine's own if there is one: a connected machine finds them on its hub too. */
export function dedupeSessions(rows: readonly SessionRow[]): SessionRow[] {
  const own = new Set(rows.flatMap(({ machine, host, session }) => (machine ? [] : `${host} ${session}`)));
  const unique = new Map(rows.map((row) => [`${row.machine} ${row.host} ${row.session}`, row]));
  return [...unique.values()].filter(({ machine, host, session }) => !machine || !own.has(`${host} ${session}`));
}
