import type { CreateTableBuilder, Kysely } from "kysely";
import type { Tables } from "./tables.ts";

/** In the order that they are listed: those that need a person first. */
export const sessionStates = ["waiting", "working", "idle"] as const;
export type SessionState = (typeof sessionStates)[number];

export interface SessionRow {
  /** Empty here; on a hub, the machine that reported it. */
  machine: string;
  host: string;
  session: string;
  /** The top of its worktree. */
  project: string;
  /** Empty outside git and on a detached HEAD. */
  branch: string;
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
const columns = {
  text: [...key, "project", "branch", "state", "detail", "gates"],
  integer: ["subagents", "load"],
  bigint: ["since", "startedAt", "seenAt", "endedAt", "changedAt"],
} as const;

export const sessionTables: Tables<SessionSchema> = {
  owner: "sessions",
  migrations: [
    async ({ schema }) => {
      let table: CreateTableBuilder<"sessions", string> = schema.createTable("sessions");
      for (const type of ["text", "integer", "bigint"] as const) {
        for (const name of columns[type]) table = table.addColumn(name, type, (column) => column.notNull());
      }
      await table.addPrimaryKeyConstraint("sessions_key", [...key]).execute();
      await schema.createIndex("sessions_ended").on("sessions").column("endedAt").execute();
      await schema.createIndex("sessions_changed").on("sessions").column("changedAt").execute();
      await schema.createIndex("sessions_project").on("sessions").columns(["project", "seenAt"]).execute();
    },
  ],
};

/** Adds or replaces rows. One that is older than the stored one is dropped, so a report may arrive late or twice. */
export async function upsertSessions(db: Kysely<SessionSchema>, rows: readonly SessionRow[]): Promise<void> {
  for (const row of rows) {
    await db
      .insertInto("sessions")
      .values(row)
      .onConflict((conflict) => conflict.columns(key).doUpdateSet(row).where("sessions.changedAt", "<=", row.changedAt))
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

/** Forgets the sessions whose row last changed before `time`. */
export async function pruneSessions(db: Kysely<SessionSchema>, time: number): Promise<void> {
  await db.deleteFrom("sessions").where("changedAt", "<", time).execute();
}
