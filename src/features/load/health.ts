import { formatDuration } from "../../lib/text/duration.ts";
import type { Check, Workspace } from "../../sdk/feature.ts";
import { openTables } from "../../store/tables.ts";
import { openShapes } from "./shapes.ts";
import { latestScore, loadTables } from "./table.ts";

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
