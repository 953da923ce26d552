import { isDeepStrictEqual } from "node:util";
import type { Kysely } from "kysely";
import { drain, pruneJournal } from "../../store/journal.ts";
import { latestScore, loadAt, loadTables } from "../../store/load.ts";
import {
  listSessions,
  pruneSessions,
  type SessionFilter,
  type SessionRow,
  sessionTables,
  upsertSessions,
} from "../../store/sessions.ts";
import { openTables, type Tables } from "../../store/tables.ts";
import type { Dirs } from "../../system/dirs.ts";
import { type Activity, advance, stateOf } from "./activity.ts";
import { isRunning } from "./process.ts";
import type { Signal } from "./signal.ts";

interface Schema {
  /** `open` is 1 until the session's row in `sessions` shows its end. */
  activity: { key: string; open: number; seenAt: number; json: string };
}

const tables: Tables<Schema> = {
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
};

const minute = 60_000;
const day = 24 * 60 * minute;

const keyOf = ({ host, session }: Pick<Signal, "host" | "session">): string => JSON.stringify([host, session]);

async function takeSignals(db: Kysely<Schema>, signals: Signal[]): Promise<void> {
  const touched = new Map<string, Activity>();
  const stored = async (key: string): Promise<Activity | undefined> => {
    const row = await db.selectFrom("activity").select("json").where("key", "=", key).executeTakeFirst();
    return row && JSON.parse(row.json);
  };
  for (const signal of signals) {
    const key = keyOf(signal);
    touched.set(key, advance(touched.get(key) ?? (await stored(key)), signal));
  }
  for (const [key, activity] of touched) {
    const values = { open: 1, seenAt: activity.seenAt, json: JSON.stringify(activity) };
    await db
      .insertInto("activity")
      .values({ key, ...values })
      .onConflict((conflict) => conflict.column("key").doUpdateSet(values))
      .execute();
  }
}

type Standing = Pick<SessionRow, "state" | "since" | "detail" | "subagents" | "endedAt">;

/** A host that is killed says nothing, so its process and its silence count too. */
function standingOf(activity: Activity, now: number): Standing {
  const { pid, birth, seenAt, since, endedAt, waits, agents, note, reported } = activity;
  const over = { state: "idle", since: seenAt, subagents: 0, endedAt: seenAt } as const;
  if (endedAt) return { ...over, detail: note };
  if (pid && !isRunning(pid, birth)) return { ...over, detail: "its process is gone" };
  if (!pid && now - seenAt > day) return { ...over, detail: "no sign of life" };
  const state = stateOf(activity);
  const patienceMs = reported ? Number.POSITIVE_INFINITY : (pid ? 120 : 15) * minute;
  if (state === "working" && now - seenAt > patienceMs) return { ...over, endedAt: 0, detail: "no sign of life" };
  const detail = state === "waiting" ? (waits[0]?.detail ?? "") : note;
  return { state, since, detail, subagents: agents.length, endedAt: 0 };
}

async function rowOf(dirs: Dirs, activity: Activity, now: number): Promise<SessionRow> {
  const { host, session, project, branch = "", startedAt, seenAt } = activity;
  const load = loadAt(await latestScore(await openTables(dirs, loadTables), host, session), now);
  const known = { machine: "", host, session, project, branch, startedAt, seenAt, changedAt: now };
  return { ...known, ...standingOf(activity, now), gates: "", load };
}

/** This machine's sessions as they are now, by urgency. It brings the `sessions` table up to date on the way. */
export async function currentSessions(dirs: Dirs, filter?: SessionFilter): Promise<SessionRow[]> {
  const db = await openTables(dirs, tables);
  const sessions = await openTables(dirs, sessionTables);
  await drain(dirs, "status", db, takeSignals);
  const now = Date.now();
  const stored = new Map((await listSessions(sessions)).map((row) => [keyOf(row), row]));
  for (const { key, json } of await db.selectFrom("activity").selectAll().where("open", "=", 1).execute()) {
    const row = await rowOf(dirs, JSON.parse(json), now);
    const before = stored.get(key);
    if (isDeepStrictEqual({ ...before, changedAt: now }, row)) continue;
    // A clock that was set back must not make the new row look like the older one.
    await upsertSessions(sessions, [{ ...row, changedAt: Math.max(now, before?.changedAt ?? 0) }]);
    if (row.endedAt)
      await db.updateTable("activity").set({ open: 0 }).where("key", "=", key).where("json", "=", json).execute();
  }
  return listSessions(sessions, filter);
}

/** Forgets the sessions that were last heard of before `time`. */
async function forgetSessions(dirs: Dirs, time: number): Promise<void> {
  await (await openTables(dirs, tables)).deleteFrom("activity").where("seenAt", "<", time).execute();
  await pruneSessions(await openTables(dirs, sessionTables), time);
}

export async function tidy(dirs: Dirs): Promise<void> {
  await currentSessions(dirs);
  await pruneJournal(dirs, "status");
  await forgetSessions(dirs, Date.now() - 30 * day);
}
