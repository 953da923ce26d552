import { isDeepStrictEqual } from "node:util";
import type { Kysely } from "kysely";
import type { Dirs } from "../../lib/dirs.ts";
import { drain } from "../../store/journal.ts";
import { parseStored } from "../../store/json.ts";
import { openTables } from "../../store/tables.ts";
import { approvalTables, type HeldCall, listHeld } from "../approvals/table.ts";
import { describeGateState, gateStateOf, receiptTables } from "../gates/table.ts";
import { latestScore, loadAt, loadTables } from "../load/table.ts";
import { type Activity, advance } from "./activity.ts";
import { currentStateOf } from "./current-state.ts";
import type { Signal } from "./signal.ts";
import { storedActivity, storedSignal } from "./stored.ts";
import {
  type ActivitySchema,
  activityTables,
  listSessions,
  type SessionFilter,
  type SessionRow,
  sessionTables,
  upsertSessions,
} from "./table.ts";

const keyOf = ({ host, session }: Pick<Signal, "host" | "session">): string => JSON.stringify([host, session]);

async function applySignals(db: Kysely<ActivitySchema>, signals: Signal[]): Promise<void> {
  const touched = new Map<string, Activity>();
  const stored = async (key: string): Promise<Activity | undefined> => {
    const row = await db.selectFrom("activity").select("json").where("key", "=", key).executeTakeFirst();
    return row && parseStored(storedActivity, row.json);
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

async function rowOf(dirs: Dirs, activity: Activity, held: HeldCall | undefined, now: number): Promise<SessionRow> {
  const { host, session, project, branch = "", run = "", startedAt, seenAt } = activity;
  const load = loadAt(await latestScore(await openTables(dirs, loadTables), host, session), now);
  const gateState = await gateStateOf(await openTables(dirs, receiptTables), session);
  const gates = gateState && gateState.status !== "unchecked" ? describeGateState(gateState) : "";
  const known = { machine: "", host, session, project, branch, run, startedAt, seenAt, changedAt: now };
  return { ...known, ...currentStateOf(activity, held, now), gates, load };
}

const openRows = (db: Kysely<ActivitySchema>) => db.selectFrom("activity").selectAll().where("open", "=", 1).execute();

/** A call is held before any watcher hears of it, so its session may be unknown, or may have been closed. */
async function trackedSessions(db: Kysely<ActivitySchema>, held: HeldCall[]): Promise<ActivitySchema["activity"][]> {
  const rows = await openRows(db);
  const missing = held.filter((call) => !rows.some(({ key }) => key === keyOf(call)));
  if (!missing.length) return rows;
  const signals = missing.map(
    ({ at, host, session, project, pid, run }): Signal => ({
      run,
      is: "seen",
      at,
      host,
      session,
      project,
      pid: pid || undefined,
    }),
  );
  await db.transaction().execute((change) => applySignals(change, signals));
  return openRows(db);
}

/** This machine's sessions as they are now, by urgency. It brings the `sessions` table up to date on the way. */
export async function currentSessions(dirs: Dirs, filter?: SessionFilter): Promise<SessionRow[]> {
  const db = await openTables(dirs, activityTables);
  const sessions = await openTables(dirs, sessionTables);
  await drain(dirs, "status", storedSignal, db, applySignals);
  const now = Date.now();
  const held = await listHeld(await openTables(dirs, approvalTables), { machine: "" });
  const stored = new Map((await listSessions(sessions, { machine: "" })).map((row) => [keyOf(row), row]));
  for (const { key, json } of await trackedSessions(db, held)) {
    const activity = parseStored(storedActivity, json);
    // The session's next event replaces a damaged row.
    if (!activity) continue;
    const row = await rowOf(
      dirs,
      activity,
      held.findLast((call) => keyOf(call) === key),
      now,
    );
    const before = stored.get(key);
    if (isDeepStrictEqual({ ...before, changedAt: now }, row)) continue;
    // A clock that was set back must not make the new row look like the older one.
    await upsertSessions(sessions, [{ ...row, changedAt: Math.max(now, before?.changedAt ?? 0) }]);
    if (row.endedAt)
      await db.updateTable("activity").set({ open: 0 }).where("key", "=", key).where("json", "=", json).execute();
  }
  return listSessions(sessions, filter);
}
