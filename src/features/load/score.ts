import { sql } from "kysely";
import { type Answer, tellUser } from "../../contract/answers.ts";
import type { Dirs } from "../../lib/dirs.ts";
import type { Session } from "../../sdk/hook.ts";
import { openTables } from "../../store/tables.ts";
import { doseMs, frictionMs, indexOf, signalsOf, type Values, valuesOf } from "./formula.ts";
import { openShapes } from "./shapes.ts";
import { loadTables, shapeTables } from "./table.ts";

const hourMs = 3_600_000;

/** More rows than a person's sessions make. A script's could make enough to slow each score. */
const maxRows = 1000;

async function measure(dirs: Dirs, { host, id }: Session, now: number): Promise<Values> {
  const since = (db: Awaited<ReturnType<typeof openShapes>>, ms: number) =>
    db
      .selectFrom("shapes")
      .where("at", ">=", now - ms)
      .where("at", "<=", now)
      .orderBy("at", "desc")
      .orderBy(sql`rowid`, "desc")
      .limit(maxRows);
  const db = await openShapes(dirs);
  const shapes = await since(db, frictionMs).selectAll().where("session", "=", id).where("host", "=", host).execute();
  const prompts = await since(db, doseMs).select(["at", "session"]).where("kind", "in", ["prompt", "assent"]).execute();
  return valuesOf(shapes.reverse(), prompts.reverse(), now);
}

export async function score(dirs: Dirs, session: Session): Promise<void> {
  const at = Date.now();
  const values = await measure(dirs, session, at);
  const result = { load: indexOf(values), signals: JSON.stringify(values) };
  await (await openTables(dirs, loadTables))
    .insertInto("scores")
    .values({ machine: "", host: session.host, session: session.id, at, ...result })
    .onConflict((conflict) => conflict.columns(["session", "host", "at", "machine"]).doUpdateSet(result))
    .execute();
}

/** True for at most two callers in any 24 hours, an hour or more apart, whatever their session or process. */
async function claimOffer(dirs: Dirs, now: number): Promise<boolean> {
  const db = await openTables(dirs, shapeTables);
  return db.transaction().execute(async (change) => {
    const recent = await change
      .selectFrom("offers")
      .select("at")
      .where("at", ">", now - 24 * hourMs)
      .execute();
    if (recent.length >= 2 || recent.some(({ at }) => now - at < hourMs)) return false;
    await change.insertInto("offers").values({ at: now }).execute();
    return true;
  });
}

const advice = {
  friction: "This may be a good moment for a reset: save what was learned, clear the context and state the goal anew.",
  dose: "This may be a good moment for a break.",
};

export async function offer(dirs: Dirs, session: Session, threshold = 50): Promise<Answer<"tellUser"> | undefined> {
  const now = Date.now();
  const values = await measure(dirs, session, now);
  const load = indexOf(values);
  const [top] = signalsOf(values).sort((a, b) => b.points - a.points);
  if (!top || load < threshold || !(await claimOffer(dirs, now))) return undefined;
  return tellUser(`Tenterhook: the load is ${load} of 100, most of all from ${top.text}. ${advice[top.kind]}`);
}
