import { type Answer, tellModel, tellUser } from "../../../contract/answers.ts";
import { within } from "../../../lib/paths.ts";
import { visible } from "../../../lib/text/text.ts";
import { isThrowaway } from "../change.ts";
import { gitFolderOf, pathFrom } from "../paths.ts";
import type { Site } from "../site.ts";
import { changesWhere, isBy, makerOf, type Net, netOf } from "../store/changes.ts";
import { isKept, readContent } from "../store/content.ts";
import type { Store } from "../store/database.ts";
import { absent, hashOf, sameContent } from "../store/version.ts";
import type { OpenCall } from "./open-calls.ts";

const namesShown = 5;

/** Whether the new content begins with all of the old. */
export function wasOnlyAddedTo(store: Store, { before, after }: Pick<Net, "before" | "after">, path: string): boolean {
  // What is added to a database's log takes rows away as well.
  if (path.endsWith("-wal") || !hashOf(before) || !hashOf(after)) return false;
  const [old, now] = [readContent(store, before), readContent(store, after)];
  return Boolean(old && now?.subarray(0, old.length).equals(old));
}

/** The files whose content a step took away without naming them, and that no call of its session had made. */
function takenBy(store: Store, call: OpenCall, step: number): [string, Net][] {
  const nets = netOf(changesWhere(store, 0, "step = ?", step));
  const survivors = new Set([...nets.values()].map(({ after }) => hashOf(after)));
  return [...nets].filter(([path, net]) => {
    const { before, after, first } = net;
    if (!/^[fu] \d+ [1-9]/.test(before) || sameContent(before, after) || gitFolderOf(path) || call.names(path))
      return false;
    // It was moved.
    if (hashOf(before) && survivors.has(hashOf(before))) return false;
    const maker = makerOf(store, path, first);
    return !(maker && call.session && isBy(maker, { session: call.session })) && !wasOnlyAddedTo(store, net, path);
  });
}

function listOf(paths: string[], root: string): string {
  const names = paths.slice(0, namesShown).map((path) => visible(within(root, path) ? pathFrom(root, path) : path));
  return names.join(", ") + (paths.length > names.length ? ` and ${paths.length - names.length} more` : "");
}

/** Tells the agent and the person of unsaved work that a step removed or replaced without naming it. */
export async function tellOfLosses(
  store: Store,
  site: Site,
  call: OpenCall,
  step: number,
): Promise<Answer<"tellUser" | "tellModel">[]> {
  const taken = call.reach.runsPrograms ? store.read(() => takenBy(store, call, step)) : [];
  if (!taken.length) return [];
  const [{ notInGit }, { ignoredAmong }] = await Promise.all([
    import("../read/committed.ts"),
    import("../read/ignored.ts"),
  ]);
  const unsaved = await notInGit(
    store,
    site,
    taken.map(([path, { before }]) => [path, before]),
  );
  const candidates = taken.filter(([path]) => unsaved.has(path));
  const usual = candidates.map(([path]) => path).filter((path) => isThrowaway(pathFrom(call.root, path)));
  const ignored = await ignoredAmong(site, call.root, usual);
  const lost = candidates.filter(([path]) => !ignored.has(path));
  if (!lost.length) return [];

  const pathsWhere = (fits: (net: Net) => boolean): string[] =>
    lost
      .filter(([, net]) => fits(net))
      .map(([path]) => path)
      .sort();
  const [removed, replaced] = [
    pathsWhere(({ after }) => after === absent),
    pathsWhere(({ after }) => after !== absent),
  ];
  const gone = pathsWhere(({ before }) => !isKept(store, before));
  const inDoubt = pathsWhere((net) => net.inDoubt === true);
  const what = [
    removed.length && `removed ${listOf(removed, call.root)}`,
    replaced.length && `replaced ${listOf(replaced, call.root)}`,
  ];
  const label = store.value<string>("select label from steps where id = ?", step) ?? call.label;
  const text = [
    `Tenterhook: \`${visible(label)}\` ${what.filter(Boolean).join(", and ")}, which held work that is not in git.`,
    gone.length < lost.length && `\`tenterhook undo ${step}\` brings it back.`,
    inDoubt.length && `It may be the user who saved ${listOf(inDoubt, call.root)} meanwhile.`,
    gone.length && `No copy could be kept of ${listOf(gone, call.root)}.`,
  ]
    .filter(Boolean)
    .join(" ");
  return [tellUser(text), tellModel(`${text} If that was not meant, take it back or tell the user.`)];
}
