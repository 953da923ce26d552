import { basename, dirname } from "node:path";
import { Failure } from "../../../lib/errors.ts";
import { realPath } from "../../../lib/fs/real-path.ts";
import { ancestors } from "../../../lib/git/repo.ts";
import { within } from "../../../lib/paths.ts";
import { isThrowaway } from "../change.ts";
import { childOf, gitFolderOf, isRealFolder, pathFrom, statsAt } from "../paths.ts";
import { shownPath, snapshotEntries } from "../read/history.ts";
import { sync } from "../scan/sync.ts";
import { isFollowed, type Site } from "../site.ts";
import { wasOnlyAddedTo } from "../steps/told.ts";
import { changesOf, historyOf, type Net, netOf, type StepRow } from "../store/changes.ts";
import { isIntact } from "../store/content.ts";
import type { Store } from "../store/database.ts";
import { entriesUnder, versionNow } from "../store/entries.ts";
import { absent, encode, isFolder, isLeaf, isSkipped, isUnsaved, type Stored, sameContent } from "../store/version.ts";
import { addDatabaseFiles, databaseOf, partnersOf } from "./databases.ts";
import { planGit, type Rescue } from "./git.ts";

/** One path that is not as it should be. */
export interface Item {
  path: string;
  wanted: Stored;
  now: Stored;
  /** What is there now is not what the step left. */
  changedSince: boolean;
  /** The person may have saved it while the call ran. It counts as changed since. */
  inDoubt?: boolean;
  /** The version from just before the step is not kept, and this is the newest earlier one that is. */
  older?: boolean;
}

/** What it takes to go back. */
export interface Plan {
  /** What is taken back, oldest first: one step, or a turn's. */
  steps: StepRow[];
  root: string;
  label: string;
  /** Each folder before what it holds. */
  items: Item[];
  rescues: Rescue[];
  /** What comes back of git's branches, stash and staged versions. */
  ofGit: string[];
  /** Paths whose version was never saved, or is no longer kept. */
  missing: string[];
  /** Only some of its paths were asked for. */
  partial: boolean;
}

interface Wish {
  wanted: Stored;
  /** The versions that may be there without anyone having changed it since. Unset where that is not known. */
  expected?: Stored[];
}

const usualFolder = encode({ kind: "folder", mode: 0o755 });

function wishesOfSnapshot(store: Store, { id, series, root }: StepRow): Map<string, Wish> {
  const sql = "select id from steps where root = ? and series = ? order by id desc";
  const all = series ? store.rows<{ id: number }>(sql, root, series).map((step) => step.id) : [id];
  const wishes = new Map<string, Wish>();
  const held = new Map<string, Stored[]>();
  for (const step of all) {
    for (const { path, version } of snapshotEntries(store, step)) {
      if (!held.has(path)) held.set(path, []);
      held.get(path)?.push(version);
      if (step >= id) wishes.set(path, { wanted: version, expected: series ? held.get(path) : undefined });
    }
  }
  return wishes;
}

function newestKept(store: Store, path: string, { first }: Net): Stored | undefined {
  const earlier = historyOf(store, path).filter(({ moment }) => moment < first);
  const versions = earlier.map(({ before }) => before).toReversed();
  return databaseOf(path) !== path || statsAt(`${path}-wal`)
    ? undefined
    : versions.find((version) => version[0] === "f" && isIntact(store, version));
}

/** A new file that is too big to save, or a log that a server goes on writing, must not keep the rest from coming back. */
const isLeftAlone = (store: Store, root: string, { path, wanted, now, changedSince }: Item): boolean =>
  (wanted === absent && isUnsaved(now) && databaseOf(path) === path) ||
  (changedSince && isThrowaway(pathFrom(root, path)) && wasOnlyAddedTo(store, { before: wanted, after: now }, path));

/** Adds what is in the way: a file or a link where a folder must be, and all that a folder holds where a file must be. */
function addObstacles(store: Store, root: string, items: Map<string, Item>, wishes: Map<string, Wish>): void {
  const checked = new Set<string>();
  for (const { path, wanted, now } of [...items.values()]) {
    if (isLeaf(wanted) && isFolder(now)) {
      for (const [inner, version] of [...entriesUnder(store, path)].flatMap(([, entries]) => entries))
        if (!items.has(inner))
          items.set(inner, {
            path: inner,
            wanted: absent,
            now: version,
            changedSince: isLeaf(version) && !wishes.get(inner)?.expected?.includes(version),
          });
    }
    if (wanted === absent) continue;
    for (
      let above = dirname(path);
      above !== root && within(root, above) && !checked.has(above);
      above = dirname(above)
    ) {
      checked.add(above);
      const version = versionNow(store, above);
      if (isLeaf(version) && !items.has(above))
        items.set(above, { path: above, wanted: usualFolder, now: version, changedSince: true });
    }
  }
}

/** Records the present state of all that a plan may touch. */
async function lookAt(store: Store, site: Site, root: string, paths: readonly string[]): Promise<void> {
  const isReal = new Map(
    [...new Set(paths.map((path) => dirname(path)))].map((folder) => [folder, isRealFolder(folder)]),
  );
  const above = [...isReal].flatMap(([folder, real]) =>
    real ? [] : ancestors(folder).filter((each) => each !== root && within(root, each)),
  );
  const isKnown = store.value("select 1 from roots where path = ?", root) !== undefined;
  const roots = isKnown && isFollowed({ ...site, project: { ...site.project, root } }) ? [root] : [];
  const gitFiles = [...new Set(paths.flatMap((path) => gitFolderOf(path) ?? []))].filter(
    (folder) => !roots.some((top) => within(top, folder)),
  );
  await sync(store, site, {
    roots: [...roots, ...gitFiles.filter((folder) => store.value("select 1 from roots where path = ?", folder))],
    named: [...new Set([...paths, ...above])],
    large: "named",
  });
}

/** Whether there is nothing to do, or nothing that can be done. A snapshot leaves folders as they are. */
const isMet = ({ wanted }: Wish, now: Stored, isSnapshot: boolean): boolean =>
  now === wanted || isSkipped(wanted) || (!isLeaf(wanted) && (isSkipped(now) || (isSnapshot && isFolder(now))));

const hasChangedSince = ({ expected }: Wish, now: Stored): boolean =>
  isLeaf(now) && expected?.every((version) => !sameContent(version, now)) === true;

/** A database's partner, and what a folder in the way holds, join a plan after its paths were saved. */
async function saveUnsaved(store: Store, site: Site, items: readonly Item[]): Promise<void> {
  const unsaved = items.filter(({ now }) => isUnsaved(now));
  if (unsaved.length) await sync(store, site, { roots: [], named: unsaved.map(({ path }) => path), large: "named" });
  for (const item of unsaved) item.now = versionNow(store, item.path);
}

export interface PlanOptions {
  /** Absolute. A folder stands for all that it holds. */
  only?: readonly string[];
  /** Commits that the steps added stay. */
  keepHistory?: boolean;
}

export async function planUndo(
  store: Store,
  site: Site,
  steps: StepRow[],
  { only, keepHistory = false }: PlanOptions = {},
): Promise<Plan> {
  const newest = steps.at(-1) as StepRow;
  const root = realPath(newest.root);
  const isSnapshot = newest.kind === "snapshot";
  const isAsked = (path: string): boolean => !only || only.some((top) => within(top, path) || within(path, top));
  const changes = (): Map<string, Net> => netOf(...steps.map(({ id }) => changesOf(store, id)));
  // The worktree, or a folder outside it, may since have been moved and left a link in its place.
  const placeOf = (path: string): string =>
    within(newest.root, path)
      ? root + path.slice(newest.root.length)
      : childOf(realPath(dirname(path)), basename(path));
  const wishes = isSnapshot ? wishesOfSnapshot(store, newest) : new Map<string, Wish>();
  const touched = [...(isSnapshot ? wishes : changes()).keys()].filter(isAsked);
  const isMeant = (path: string): boolean => only?.some((top) => within(top, path)) ?? true;
  if (only && !touched.some(isMeant))
    throw new Failure(`Step ${newest.id} did not change ${only.map((path) => shownPath(root, path)).join(" or ")}.`);
  await lookAt(store, site, root, touched.map(placeOf));

  const git = isSnapshot || only ? undefined : await planGit(store, site, changes(), newest.id, keepHistory);
  // Of the folders above what was asked for, only those that must come back are taken along.
  const nets =
    git?.files ??
    new Map(
      [...changes()].filter(
        ([path, { before }]) => isMeant(path) || (isAsked(path) && isFolder(before) && !statsAt(path)),
      ),
    );
  addDatabaseFiles(store, nets);
  for (const [path, { before, after, interrupted, inDoubt }] of nets)
    wishes.set(path, { wanted: before, expected: interrupted || inDoubt ? [] : [after] });

  // What was seen through a link belongs to the link's target, and must not be written there.
  const isHidden = (path: string): boolean =>
    isSnapshot && ancestors(dirname(path)).some((above) => isLeaf(wishes.get(above)?.wanted ?? absent));
  const items = new Map<string, Item>();
  const missing: string[] = [];
  for (const [recorded, wish] of wishes) {
    if (!isAsked(recorded) || isHidden(recorded)) continue;
    const path = placeOf(recorded);
    const now = versionNow(store, path);
    if (isMet(wish, now, isSnapshot)) continue;
    const net = nets.get(recorded);
    const wanted = isIntact(store, wish.wanted) ? wish.wanted : net && newestKept(store, recorded, net);
    if (wanted === undefined && isSnapshot && !newest.series)
      throw new Failure(
        `Snapshot ${newest.id} is damaged: its copy of ${shownPath(root, path)} is missing or cut off.`,
      );
    if (wanted === undefined) missing.push(path);
    if (wanted === undefined || wanted === now) continue;
    const changedSince = hasChangedSince(wish, now) && !sameContent(now, wanted);
    const item = {
      path,
      wanted,
      now,
      changedSince,
      inDoubt: changedSince && net?.inDoubt,
      older: wanted !== wish.wanted,
    };
    if (only || !isLeftAlone(store, root, item)) items.set(path, item);
  }
  for (const path of partnersOf(missing)) if (items.delete(path)) missing.push(path);
  addObstacles(store, root, items, wishes);
  await saveUnsaved(store, site, [...items.values()]);
  const label = steps.length > 1 ? `${steps.length} steps, up to ${newest.label}` : newest.label;
  const sorted = [...items.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
  return {
    steps,
    root,
    label,
    items: sorted,
    rescues: git?.rescues ?? [],
    ofGit: git?.lost ?? [],
    missing,
    partial: only !== undefined,
  };
}
