import { sql } from "kysely";
import type { Dirs } from "../../lib/dirs.ts";
import { formatDuration } from "../../lib/text/duration.ts";
import type { Check, Workspace } from "../../sdk/feature.ts";
import { pruneJournal } from "../../store/journal.ts";
import { openTables } from "../../store/tables.ts";
import { openShapes } from "./shapes.ts";
import { latestScore, loadTables } from "./table.ts";

const dayMs = 86_400_000;

/** Rows are added in the order of time, so the old ones come first. A few at once, to keep the daemon answering. */
export async function prune(dirs: Dirs, now = Date.now()): Promise<void> {
  const db = await openShapes(dirs);
  await pruneJournal(dirs, "load");
  const oldest = sql`delete from shapes where rowid in (select rowid from shapes order by rowid limit 2000)
    and at < ${now - 7 * dayMs}`;
  while ((await oldest.execute(db)).numAffectedRows) await new Promise(setImmediate);
  await db
    .deleteFrom("offers")
    .where("at", "<", now - 7 * dayMs)
    .execute();
  await (await openTables(dirs, loadTables))
    .deleteFrom("scores")
    .where("at", "<", now - 30 * dayMs)
    .where("machine", "=", "")
    .execute();
}

export async function eraseLoad(dirs: Dirs): Promise<void> {
  await pruneJournal(dirs, "load", Number.POSITIVE_INFINITY);
  const db = await openShapes(dirs);
  for (const table of ["shapes", "offers"] as const) await db.deleteFrom(table).execute();
  await (await openTables(dirs, loadTables)).deleteFrom("scores").where("machine", "=", "").execute();
}

/** A score follows its prompt or stop at once. This is room for a stalled machine. */
const graceMs = 10_000;

export async function health({ dirs }: Workspace): Promise<Check[]> {
  const name = "scoring";
  const due = await (await openShapes(dirs))
    .selectFrom("shapes")
    .selectAll()
    .where("kind", "in", ["prompt", "stop"])
    .orderBy("at", "desc")
    .limit(1)
    .executeTakeFirst();
  if (!due) return [{ name, status: "ok", message: "There has been no prompt or stop to score yet." }];
  const last = await latestScore(await openTables(dirs, loadTables), due.host, due.session);
  const ago = formatDuration(Date.now() - due.at);
  if ((last && last.at >= due.at) || Date.now() - due.at < graceMs)
    return [{ name, status: "ok", message: `The load was last scored ${ago} ago.` }];
  const fix = "Run `tenterhook daemon stop`, send a prompt, and check again.";
  return [{ name, status: "warning", message: `The last ${due.kind}, ${ago} ago, was never scored.`, fix }];
}
