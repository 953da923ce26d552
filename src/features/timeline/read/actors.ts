import { findRepo } from "../../../lib/git/repo.ts";
import { within } from "../../../lib/paths.ts";
import { eachInSlices } from "../../../lib/slices.ts";
import type { OwnChange, RefMove } from "../change.ts";
import { childOf, gitFolderOf, inSubtree, subtree } from "../paths.ts";
import { isFollowed, isOn, type Moment, type Site, type Who } from "../site.ts";
import { catchUpWith } from "../steps/catch-up.ts";
import { openCalls } from "../steps/open-calls.ts";
import { findVisit } from "../steps/visits.ts";
import {
  type Change,
  changesWhere,
  historyOf,
  isBy,
  netOf,
  personAsRival,
  type StepRow,
  stepsBy,
} from "../store/changes.ts";
import { beside, momentOf, openStore, type Store, writeStamp } from "../store/database.ts";
import { versionNow } from "../store/entries.ts";
import { absent, type Stored } from "../store/version.ts";
import { broughtIn } from "./brought-in.ts";
import { refMovesIn } from "./git-state.ts";
import { asFileChanges, nestedWorktrees, ownPathTest, upToDate, withoutNet } from "./worktree.ts";

export interface Span {
  since?: Moment;
  /** Only these calls, by `callKey`. */
  calls?: readonly string[];
  /** Also what changed with no call open, since the session came: for a host whose calls may go unseen. */
  gaps?: boolean;
}

/** Whether the session has changed anything, or may be doing so. If not, nobody need wait for a scan. */
export const hasActed = (store: Store, { session }: Who): boolean =>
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

export async function changesBy(site: Site, who: Who, span: Span = {}): Promise<OwnChange[]> {
  if (!span.gaps && !hasActed(openStore(site.dirs), who)) return [];
  return recordedChangesBy(await upToDate(site), site, who, span);
}

type Authorship = Pick<OwnChange, "shared" | "inDoubt">;

/** Who else had a hand in a run of changes to one file. */
function authorshipOf(history: ReturnType<typeof historyOf>, who: Who, gaps = false): Authorship {
  const certain = history.filter(({ ended, rivals }) => !(ended && rivals === personAsRival));
  const shared =
    history.some((change) => !isBy(change, who) && !(gaps && change.kind === "gap")) ||
    certain.some((change) => rivalsOf(change).some((rival) => !isBy(rival, who)));
  return { shared, inDoubt: certain.length === history.length ? "none" : certain.length ? "some" : "all" };
}

interface OwnNet {
  before: Stored;
  after: Stored;
  first: Moment;
  last: Moment;
  authorship: Authorship;
}

async function netsBy(
  store: Store,
  site: Site,
  who: Who,
  { since = 0, calls, gaps }: Span,
): Promise<Map<string, OwnNet>> {
  const isOwnPath = ownPathTest(store, site);
  const own = new Map<string, OwnNet>();
  const add = (path: string, before: Stored, first: Moment, last: Moment): void => {
    const known = own.get(path);
    const earliest = known && known.first < first ? known : { before, first };
    own.set(path, {
      ...earliest,
      last: Math.max(last, known?.last ?? 0),
      after: absent,
      authorship: { shared: false, inDoubt: "none" },
    });
  };
  const steps = stepsBy(store, who, since)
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
  const complete = ([path, net]: [string, OwnNet]): void => {
    net.after = versionNow(store, path);
    const history = historyOf(store, path).filter(({ moment }) => moment >= net.first);
    net.authorship = authorshipOf(history, who, gaps);
  };
  await eachInSlices(own, complete, store.read);
  return own;
}

/** One stop asks for a session's changes many times, and an answer takes a query for each step and each file. */
const recentNets = beside(() => new Map<string, { stamp: string; nets: Map<string, OwnNet> }>());
const netsLastMs = 10_000;

async function recordedChangesBy(store: Store, site: Site, who: Who, span: Span = {}): Promise<OwnChange[]> {
  const recent = recentNets(store);
  const [key, stamp] = [JSON.stringify([site.project.root, who, span]), writeStamp(store)];
  let known = recent.get(key);
  if (known?.stamp !== stamp) {
    known = { stamp, nets: await netsBy(store, site, who, span) };
    // An answer that an abort cut short may lack what git would have said.
    site.signal?.throwIfAborted();
    recent.set(key, known);
    setTimeout(() => recent.delete(key), netsLastMs).unref();
  }
  return (await asFileChanges(site, known.nets)).map((change) => ({
    ...withoutNet(change),
    ...change.net.authorship,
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
  const folders = store.rows<{ root: string; path: string }>(
    `select root, path from steps cross join changes on steps.id = step cross join folders on folders.id = folder
     where steps.id in (select value from json_each(?)) group by root, path order by min(steps.id)`,
    JSON.stringify(stepsBy(store, who).map(({ id }) => id)),
  );
  for (const { root, path } of folders.filter((folder) => !gitFolderOf(folder.path))) {
    const linked = nested.find((top) => within(top, path));
    const top = linked ?? (within(root, path) ? root : findRepo(path)?.root);
    if (top) tops.add(top);
  }
  return [...tops];
}

export async function refMovesBy(site: Site, who: Who, { since = 0 }: Span = {}): Promise<RefMove[]> {
  const commonDir = site.project.repo?.commonDir;
  if (!commonDir) return [];
  const store = await withOpenCalls(site, who);
  const moves = new Map<string, RefMove>();
  for (const { id } of stepsBy(store, who, since, commonDir)) {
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

export interface LastSession extends Who {
  host: string;
  at: number;
  /** From the top of the worktree, without those that git ignores. */
  files: string[];
}

const sessionsTried = 5;

/** It goes by what is recorded, so it never waits for a scan. */
export async function lastSessionIn(site: Site): Promise<LastSession | undefined> {
  if (!isFollowed(site)) return undefined;
  const store = openStore(site.dirs);
  const sessions = store.rows<Omit<LastSession, "files">>(
    `select host, session, max(at) as at from steps where root = ? and session is not null
     group by host, session order by max(id) desc limit ${sessionsTried}`,
    site.project.root,
  );
  for (const session of sessions) {
    const files = (await recordedChangesBy(store, site, session))
      .filter(({ ignored }) => !ignored)
      .map(({ path }) => path);
    if (files.length) return { ...session, files };
  }
  return undefined;
}

export interface NamedWrite {
  /** Absolute. */
  path: string;
  /** The `callKey` of the call that wrote it. */
  call: string;
  moment: Moment;
}

/** Since a moment, and within the actor's current turn: the last write to each file, oldest first. */
export async function namedWritesBy(site: Site, who: Who, since: Moment): Promise<NamedWrite[]> {
  if (!isOn(site)) return [];
  const store = await withOpenCalls(site, who);
  const from = Math.max(since, findVisit(store, site, who)?.prompted ?? 0);
  const rows = store.rows<NamedWrite & Pick<StepRow, "host" | "session" | "agent"> & { name: string }>(
    `select path, name, call_key as call, max(moment) as moment, host, session, agent from changes indexed by named_changes
     cross join steps on steps.id = step cross join folders on folders.id = folder
     where named and moment > cast(? as integer) and session = ?
     group by folder, name, host, agent order by 4`,
    from,
    who.session,
  );
  return rows
    .filter((row) => isBy(row, who))
    .map(({ path, name, call, moment }) => ({ path: childOf(path, name), call, moment }));
}
