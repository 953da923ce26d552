import { type Answer, tellUser } from "../../contract/answers.ts";
import { shortHash } from "../../lib/hash.ts";
import { plural, visible } from "../../lib/text/text.ts";
import type { FeatureExtras } from "../../sdk/feature.ts";
import type { BaseContext } from "../../sdk/hook.ts";
import { pathFrom } from "./paths.ts";
import { whyUnsaved } from "./read/coverage.ts";
import { ownPathTest, upToDate } from "./read/worktree.ts";
import { markCheckpoint, visit } from "./steps/visits.ts";
import { changesUnder, netOf } from "./store/changes.ts";
import { dayOfUse, momentOf } from "./store/database.ts";
import { isSkipped, isUnsaved } from "./store/version.ts";

/**
 * Ends the open turn, if there is one, with two snapshots of the files that changed in it: as they were before, and
 * after. They only point at content that the timeline has. With `next`, a new turn opens.
 */
export async function checkpoint(context: BaseContext & FeatureExtras, next: boolean): Promise<Answer<"tellUser">[]> {
  const { session } = context;
  const store = await upToDate(context);
  const { visit: here } = visit(store, context, { host: session.host, session: session.id });
  const { root } = here;
  const moment = momentOf(store);
  const isOwn = ownPathTest(store, { ...context, project: { ...context.project, root } });
  const nets = [...netOf(changesUnder(store, root, here.checkpoint ?? moment, moment))].filter(([path]) => isOwn(path));
  const missed = nets.filter(([, { before, after }]) => isUnsaved(before) || isUnsaved(after));
  const kept = nets.filter(
    ([, { before, after }]) => ![before, after].some((version) => isUnsaved(version) || isSkipped(version)),
  );
  const series = shortHash(JSON.stringify([session.host, session.id, root]));
  store.write(() => {
    for (const when of kept.length ? (["before", "after"] as const) : []) {
      const label = `Checkpoint ${when} a turn of session ${session.id.slice(0, 8)}`;
      const sql = "insert into steps (kind, at, day, root, label, series) values ('snapshot', ?, ?, ?, ?, ?)";
      const step = store.run(sql, Date.now(), dayOfUse(store), root, label, series);
      for (const [path, net] of kept) store.run("insert into snapshot_entries values (?, ?, ?)", step, path, net[when]);
    }
    markCheckpoint(store, here, next ? moment : null);
  });
  const [first] = missed;
  if (!first || !context.firstTime(missed.map(([path]) => path).join())) return [];
  const why = whyUnsaved(store, first[1].before) ?? whyUnsaved(store, first[1].after);
  return [
    tellUser(
      `Tenterhook's checkpoint lacks ${plural(missed.length, "file")}, such as ${visible(pathFrom(root, first[0]))}: ${why}.`,
    ),
  ];
}
