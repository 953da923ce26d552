import { lazy } from "../../../lib/memo.ts";
import { eachInSlices } from "../../../lib/slices.ts";
import { entryPath } from "../paths.ts";
import { sync } from "../scan/sync.ts";
import { isOn, type Moment, type Site, type Who } from "../site.ts";
import { type Change, changesWhere, historyOf, isBy, stepsBy } from "../store/changes.ts";
import { momentOf, openStore, type Store } from "../store/database.ts";
import { entriesUnder, skippedAround, versionThen } from "../store/entries.ts";
import { absent, hashOf, isFolder, isLeaf, type Stored } from "../store/version.ts";
import { hasActed } from "./actors.ts";
import { blobsAtHead, isBlob } from "./committed.ts";

/** A file that the session did not make. Its unsaved state is the session's if HEAD has one of these versions there. */
interface Origin {
  path: string;
  versions: Stored[];
}

/** By hash, the change with which the session first took that content away from some path. */
function takenContent(store: Store, who: Who): Map<string, Change> {
  const taken = new Map<string, Change>();
  for (const { id } of stepsBy(store, who)) {
    for (const change of changesWhere(store, 0, "step = ? and before glob 'f * [1-9]* *'", id)) {
      const hash = hashOf(change.before) ?? "";
      if (hash !== hashOf(change.after) && !taken.has(hash)) taken.set(hash, change);
    }
  }
  return taken;
}

/**
 * Follows a file back through the session's unbroken run of changes up to a moment. Undefined if the session made it.
 * Content that it moved, copied or took out of the stash is still whoever's it was.
 */
function originOf(
  store: Store,
  who: Who & { endedOnly?: boolean },
  path: string,
  at: Moment,
  taken?: () => Map<string, Change>,
): Origin | undefined {
  const versions = [versionThen(store, path, at)];
  for (const change of historyOf(store, path).toReversed()) {
    if (change.moment > at) continue;
    if (change.kind !== "call" || change.rivals || !isBy(change, who) || (who.endedOnly && !change.ended)) break;
    const source = taken?.().get(hashOf(change.after) ?? "");
    const elsewhere =
      source &&
      (source.path !== path || source.moment < change.moment) &&
      originOf(store, who, source.path, source.moment - 1);
    if (elsewhere) return elsewhere;
    if (!isLeaf(change.before)) return undefined;
    versions.push(change.before);
  }
  return { path, versions };
}

export async function ownWork(
  site: Site,
  who: Who,
  paths: readonly string[],
  options: { at?: Moment /** Only calls that were seen to run count. */; endedOnly?: boolean } = {},
): Promise<Set<string>> {
  if (!isOn(site) || !hasActed(openStore(site.dirs), who)) return new Set();
  const store = openStore(site.dirs);
  const real = new Map(paths.map((path) => [path, entryPath(path)]));
  if (!(await sync(store, site, { named: [...real.values()] }))) return new Set();
  const at = options.at ?? momentOf(store);
  const taken = lazy(() => takenContent(store, who));
  const actor = { ...who, endedOnly: options.endedOnly };
  const inherited = new Map<string, Origin[]>();
  for (const [path, top] of real) {
    const version = versionThen(store, top, at);
    const isKnown = version !== absent || historyOf(store, top).length > 0;
    if (!isKnown || /excluded|crowded/.test(skippedAround(store, top) ?? "")) continue;
    const under = isFolder(version)
      ? [...entriesUnder(store, top)].flatMap(([, entries]) => entries)
      : [[top, version] as const];
    const origins: Origin[] = [];
    await eachInSlices(under, ([file, stored]) => {
      const origin =
        isFolder(stored) || stored === "x rebuildable" ? undefined : originOf(store, actor, file, at, taken);
      if (origin) origins.push(origin);
    });
    inherited.set(path, origins);
  }
  const heads = await blobsAtHead(
    site,
    [...inherited.values()].flatMap((origins) => origins.map(({ path }) => path)),
  );
  const isFromHead = ({ path, versions }: Origin): boolean => {
    const id = heads.get(path);
    return id !== undefined && versions.some((version) => isBlob(store, version, id));
  };
  return new Set([...inherited].filter(([, origins]) => origins.every(isFromHead)).map(([path]) => path));
}
