import { findRepo } from "../../../lib/git/repo.ts";
import { within } from "../../../lib/paths.ts";
import { eachInSlices } from "../../../lib/slices.ts";
import type { OwnChange, RefMove } from "../change.ts";
import { entryPath, gitFolderOf, inSubtree, subtree } from "../paths.ts";
import { sync } from "../scan/sync.ts";
import { isOn, type Moment, type Site, type Who } from "../site.ts";
import { catchUpWith } from "../steps/catch-up.ts";
import { openCalls } from "../steps/open-calls.ts";
import { findVisit } from "../steps/visits.ts";
import { type Change, changesWhere, historyOf, isBy, netOf, stepsBy } from "../store/changes.ts";
import { momentOf, openStore, type Store } from "../store/database.ts";
import { entriesUnder, skippedAround, versionNow, versionThen } from "../store/entries.ts";
import { absent, hashOf, isFolder, isLeaf, type Stored } from "../store/version.ts";
import { blobsAtHead, isBlob } from "./committed.ts";
import { broughtIn, refMovesIn } from "./git-state.ts";
import { asFileChanges, nestedWorktrees, ownPathTest, upToDate, withoutNet } from "./worktree.ts";

export interface Span {
  since?: Moment;
  /** Only these calls, by `callKey`. */
  calls?: readonly string[];
  /** Also what changed with no call open, since the session came: for a host whose calls may go unseen. */
  gaps?: boolean;
}

/** Whether the session has changed anything, or may be doing so. If not, nobody need wait for a scan. */
const hasActed = (store: Store, { session }: Who): boolean =>
  Boolean(
    store.value(
      "select 1 from steps where session = ? union all select 1 from calls where session = ?",
      session,
      session,
    ) ??
      store.value(
        "select 1 from changes indexed by changes_with_rivals where rivals is not null and instr(rivals, ?)",
        JSON.stringify(session),
      ),
  );

const rivalsOf = ({ rivals }: Pick<Change, "rivals">): { host: string; session: string; agent: string | null }[] =>
  (JSON.parse(rivals ?? "[]") as [string, string, string | null][]).map(([host, session, agent]) => ({
    host,
    session,
    agent,
  }));

const changesIn = (store: Store, step: number, since = 0): Generator<Change> =>
  changesWhere(store, since, "step = ?", step);

export async function sessionStart(site: Site, who: Who): Promise<Moment | undefined> {
  const store = await upToDate(site, { large: false });
  const visit = findVisit(store, site, who);
  // No call has run yet where the start is not marked.
  return visit && (visit.started ?? momentOf(store));
}

export const turnStart = async (site: Site, who: Who): Promise<Moment | undefined> =>
  findVisit(openStore(site.dirs), site, who)?.prompted ?? undefined;

export async function changesBy(site: Site, who: Who, { since = 0, calls, gaps }: Span = {}): Promise<OwnChange[]> {
  if (!gaps && !hasActed(openStore(site.dirs), who)) return [];
  const store = await upToDate(site);
  const isOwnPath = ownPathTest(store, site);
  const own = new Map<string, { before: Stored; after: Stored; first: Moment; last: Moment; shared: boolean }>();
  const add = (path: string, before: Stored, first: Moment, last: Moment): void => {
    const known = own.get(path);
    const earliest = known && known.first < first ? known : { before, first };
    own.set(path, { ...earliest, last: Math.max(last, known?.last ?? 0), after: absent, shared: false });
  };
  const steps = stepsBy(store, who)
    .filter((step) => calls?.includes(step.call_key ?? "") ?? true)
    .map(({ id }) => ({ id, from: since }));
  const from = Math.max(since, (gaps ? findVisit(store, site, who)?.started : undefined) ?? momentOf(store));
  const gapsSince =
    "select distinct step from changes cross join steps on steps.id = step where moment > ? and kind = 'gap'";
  for (const { step } of gaps ? store.rows<{ step: number }>(gapsSince, from) : []) steps.push({ id: step, from });
  for (const step of steps) {
    const nets = netOf(changesIn(store, step.id, step.from));
    const files = [...nets].filter(([path]) => isOwnPath(path));
    const brought = files.length ? await broughtIn(store, site, nets) : undefined;
    for (const [path, { before, first, last }] of files) if (!brought?.has(path)) add(path, before, first, last);
  }
  for (const change of calls ? [] : changesWhere(store, since, "rivals is not null")) {
    const { path, before, moment } = change;
    if (isOwnPath(path) && rivalsOf(change).some((rival) => isBy(rival, who))) add(path, before, moment, moment);
  }
  await eachInSlices(own, ([path, net]) => {
    net.after = versionNow(store, path);
    net.shared = historyOf(store, path).some(
      (change) =>
        change.moment >= net.first &&
        ((!isBy(change, who) && !(gaps && change.kind === "gap")) ||
          rivalsOf(change).some((rival) => !isBy(rival, who))),
    );
  });
  return (await asFileChanges(site, own)).map((change) => ({
    ...withoutNet(change),
    shared: change.net.shared,
    last: change.net.last,
  }));
}

/** Records what the session's open calls have changed so far, wherever that is. */
async function withOpenCalls(site: Site, { session }: Who): Promise<Store> {
  const store = openStore(site.dirs);
  await catchUpWith(
    store,
    site,
    openCalls(store).filter((call) => call.session === session),
  );
  return store;
}

export async function worktreesOf(site: Site, who: Who): Promise<string[]> {
  const store = await withOpenCalls(site, who);
  const tops = new Set<string>();
  const nested = nestedWorktrees(store, site);
  for (const { id, root } of stepsBy(store, who)) {
    const folders = store.rows<{ path: string }>(
      "select distinct path from changes cross join folders on folders.id = folder where step = ?",
      id,
    );
    for (const { path } of folders.filter((folder) => !gitFolderOf(folder.path))) {
      const linked = nested.find((top) => within(top, path));
      const top = linked ?? (within(root, path) ? root : findRepo(path)?.root);
      if (top) tops.add(top);
    }
  }
  return [...tops];
}

export async function refMovesBy(site: Site, who: Who, { since = 0 }: Span = {}): Promise<RefMove[]> {
  const commonDir = site.project.repo?.commonDir;
  if (!commonDir) return [];
  const store = await withOpenCalls(site, who);
  const moves = new Map<string, RefMove>();
  for (const { id } of stepsBy(store, who)) {
    const first = store.value<Moment>("select min(moment) from changes where step = ?", id) ?? 0;
    const nets = netOf(changesWhere(store, since, `step = ? and ${inSubtree}`, id, ...subtree(commonDir)));
    for (const move of refMovesIn(store, nets, commonDir)) {
      const key = move.ref === "refs/stash" ? (move.after ?? move.before ?? "") : move.ref;
      const earlier = moves.get(key) ?? { ...move, moment: Math.max(since, first - 1) };
      moves.set(key, { ...earlier, after: move.after, committed: earlier.committed || move.committed });
    }
  }
  return [...moves.values()].filter(({ before, after }) => before !== after);
}

export async function lastSessionIn({
  dirs,
  project,
}: Pick<Site, "dirs" | "project">): Promise<(Who & { at: number }) | undefined> {
  return openStore(dirs).row(
    `select host, session, at from steps where root = ? and kind = 'call' and exists (
       select 1 from changes cross join folders on folders.id = folder
       where step = steps.id and path not like '%.git' and path not like '%.git_%'
     ) order by id desc limit 1`,
    project.root,
  );
}

/**
 * The versions that a file has had in the session's unbroken run of changes up to a moment, the one that it first found
 * included. Undefined if the session began the run with nothing, and so made the file.
 */
function versionsFrom(store: Store, who: Who, path: string, at: Moment): Stored[] | undefined {
  const history = historyOf(store, path).filter(({ moment }) => moment <= at);
  const versions = [versionThen(store, path, at)];
  for (const change of history.toReversed()) {
    if (change.kind !== "call" || change.rivals || !isBy(change, who)) break;
    if (isLeaf(change.before)) {
      versions.push(change.before);
      continue;
    }
    // A file that was moved here is still whoever's it was.
    const source = [
      ...changesWhere(store, 0, "step = ? and after = '' and before like ?", change.step, `%${hashOf(change.after)}`),
    ].find((other) => other.path !== path);
    return source && !change.after.includes(" 0 ")
      ? versionsFrom(store, who, source.path, Math.min(source.moment, change.moment) - 1)
      : undefined;
  }
  return versions;
}

export async function ownWork(
  site: Site,
  who: Who,
  paths: readonly string[],
  options: { at?: Moment } = {},
): Promise<Set<string>> {
  if (!isOn(site) || !hasActed(openStore(site.dirs), who)) return new Set();
  const store = openStore(site.dirs);
  const real = new Map(paths.map((path) => [path, entryPath(path)]));
  if (!(await sync(store, site, { named: [...real.values()] }))) return new Set();
  const at = options.at ?? momentOf(store);
  // By each path asked for, its files that the session did not make, with the versions that would do if HEAD has one.
  const inherited = new Map<string, [file: string, versions: Stored[]][]>();
  for (const [path, top] of real) {
    const version = versionThen(store, top, at);
    const isKnown = version !== absent || historyOf(store, top).length > 0;
    if (!isKnown || /excluded|crowded/.test(skippedAround(store, top) ?? "")) continue;
    const under = isFolder(version)
      ? [...entriesUnder(store, top)].flatMap(([, entries]) => entries)
      : [[top, version] as const];
    const files: [string, Stored[]][] = [];
    await eachInSlices(under, ([file, stored]) => {
      if (isFolder(stored) || stored === "x rebuildable") return;
      const versions = versionsFrom(store, who, file, at);
      if (versions) files.push([file, versions]);
    });
    inherited.set(path, files);
  }
  const heads = await blobsAtHead(
    site,
    [...inherited.values()].flatMap((files) => files.map(([file]) => file)),
  );
  const isFromHead = ([file, versions]: [string, Stored[]]): boolean => {
    const id = heads.get(file);
    return id !== undefined && versions.some((version) => isBlob(store, version, id));
  };
  return new Set([...inherited].filter(([, files]) => files.every(isFromHead)).map(([path]) => path));
}
