import * as v from "valibot";
import type { Dirs } from "../../lib/dirs.ts";
import { parseStored } from "../../store/json.ts";
import { openTables } from "../../store/tables.ts";
import { type LoadSignal, signalsOf } from "./formula.ts";
import { afterRest, dayChart, type LoadPoint, loadAt, loadTables, restedMs } from "./table.ts";

export interface LoadReport {
  /** From 0 to 100, now. */
  index: number;
  /** The session that it is about, and when that was last scored. Null if none was in the last two hours. */
  session: string | null;
  scoredAt: number | null;
  /** The share of that score that rest has left. */
  left: number;
  /** As they were scored. */
  signals: LoadSignal[];
  day: LoadPoint[];
}

/** The load of the session whose id starts with `session`, or else of the one where it is highest. */
export async function loadReport(dirs: Dirs, session = ""): Promise<LoadReport> {
  const now = Date.now();
  const db = await openTables(dirs, loadTables);
  const scores = await db
    .selectFrom("scores")
    .selectAll()
    .where("at", ">=", now - restedMs)
    .where("machine", "=", "")
    .orderBy("at")
    .execute();
  const latest = new Map(scores.flatMap((row) => (row.session.startsWith(session) ? [[row.session, row]] : [])));
  const [top] = [...latest.values()].sort((a, b) => loadAt(b, now) - loadAt(a, now) || b.at - a.at);
  return {
    index: loadAt(top, now),
    session: top?.session ?? null,
    scoredAt: top?.at ?? null,
    left: top ? afterRest(now - top.at) : 0,
    signals: signalsOf(parseStored(v.record(v.string(), v.number()), top?.signals ?? "") ?? {}),
    day: await dayChart(db, now, ""),
  };
}
