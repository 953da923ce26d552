import { basename, dirname } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Env } from "../../../lib/dirs.ts";
import { attempt, codeOf } from "../../../lib/errors.ts";
import { within } from "../../../lib/paths.ts";
import { childOf, isRealFolder, namesIn } from "../paths.ts";
import { beside, type Store } from "../store/database.ts";
import { folderAt, folderState, setFolderState } from "../store/entries.ts";
import { absent, isFolder } from "../store/version.ts";
import { examine, type Finding, type Look, type Place } from "./examine.ts";
import { trackedAmong } from "./rebuildable.ts";
import { differs, record } from "./record.ts";
import { loadRoots, type Root, rootsAround } from "./roots.ts";
import { unwatchFolders, watchFolder } from "./watches.ts";

// All that is still to be looked at is in one queue, and whoever needs a part of it works that part off. Each turn is
// whole in itself, so two sessions, or two processes, need no lock beyond the database's.

/** The work that is left in one folder. */
interface Job {
  names: Map<string, Look>;
  listing?: "due" | "begun";
  /** The folder's names, as listed since the last one was queued. */
  listed?: Set<string>;
  /** How often a database and its log were looked at again, to catch them at one moment. */
  retakes: number;
}

const queueOf = beside(() => ({
  jobs: new Map<string, Job>(),
  /** Folders that look rebuildable, and the answer that git is about to give on some. */
  undecided: new Set<string>(),
  deciding: undefined as Promise<void> | undefined,
  used: new Map<string, Place["used"]>(),
}));

export const isWorkedOff = (store: Store): boolean => !queueOf(store).jobs.size && !queueOf(store).undecided.size;

const sliceMs = 8;
const maxRetakes = 8;

/** Each slice ends in a transaction. So that a slow disk does not get one for each file, it may take longer for this many. */
const fewestLooks = 64;
const longestSliceMs = 200;

/** Work that is done in one go, while the daemon's other sessions wait. */
interface Slice {
  began: number;
  looks: number;
}

const newSlice = (): Slice => ({ began: performance.now(), looks: 0 });

const isOver = ({ began, looks }: Slice): boolean =>
  performance.now() - began > (looks < fewestLooks ? longestSliceMs : sliceMs);

function jobFor(store: Store, folder: string): Job {
  const { jobs } = queueOf(store);
  const job = jobs.get(folder) ?? { names: new Map(), retakes: 0 };
  jobs.set(folder, job);
  return job;
}

export function queueLook(store: Store, path: string, look: Look): void {
  const job = jobFor(store, dirname(path));
  const { names } = job;
  job.listed = undefined;
  const earlier = names.get(basename(path));
  names.set(basename(path), { ...earlier, ...look, deep: earlier?.deep || look.deep, stamp: undefined });
}

export function queueListing(store: Store, folder: string): void {
  jobFor(store, folder).listing = "due";
}

/** The watch comes first, so that nothing changes unseen between the two. */
function list(store: Store, path: string, job: Job, exists: boolean): void {
  job.listing = undefined;
  if (!exists) return;
  watchFolder(store, path);
  let names: string[];
  try {
    names = namesIn(path);
  } catch (error) {
    // A folder that is gone is its parent's news. One that cannot be read stays as it was last seen.
    if (["ENOENT", "ENOTDIR", "EACCES", "EPERM"].includes(codeOf(error) ?? "")) return;
    job.listing = "due";
    throw error;
  }
  const sql =
    "select group_concat(name || '/' || stamp, '/') from folders cross join entries on id = folder where path = ?";
  const fields = store.value<string>(sql, path)?.split("/") ?? [];
  const stamps = new Map<string, string>();
  for (let at = 0; at < fields.length; at += 2) stamps.set(fields[at] ?? "", fields[at + 1] ?? "");
  const present = new Set(names);
  for (const name of stamps.keys())
    if (!present.has(name)) job.names.set(name, { ...job.names.get(name), deep: true, unlisted: true });
  for (const name of names) {
    const earlier = job.names.get(name);
    job.names.set(name, earlier ? { ...earlier, deep: true } : { deep: true, stamp: stamps.get(name) });
  }
  job.listing = "begun";
}

/** Lists the folder once for all the names that it has, and afresh for one that it lacks. */
function lists(folder: string, job: Job, name: string): boolean | undefined {
  if (!job.listed?.has(name)) job.listed = attempt(() => new Set(namesIn(folder)));
  return job.listed?.has(name);
}

/** A SQLite database and its log only make sense together, so a change to one is a reason to look at the other again. */
function retakePartner(place: Place, job: Job, { name, known }: Finding): void {
  if (job.retakes >= maxRetakes) return;
  const database = name.match(/^(.+)-(wal|journal)$/s)?.[1];
  const hasLog = (): unknown =>
    place.store.value("select 1 from entries where folder = ? and name = ?", place.folder?.id, `${name}-wal`);
  const partner = database ?? (known && hasLog() ? `${name}-wal` : undefined);
  if (!partner || job.names.has(partner)) return;
  job.retakes++;
  job.names.set(partner, {});
}

/** Some of a job's names, and what was found of them. */
interface Turn {
  place: Place;
  job: Job;
  taken: string[];
  findings: Finding[];
}

/** Looks at a job's names until the time is up. Writes nothing. */
function lookAtSome(store: Store, path: string, job: Job, roots: Root[], slice: Slice): Turn {
  slice.looks++;
  const { used } = queueOf(store);
  const exists = isRealFolder(path);
  if (job.listing === "due") list(store, path, job, exists);
  const around = rootsAround(roots, path);
  const top = around[0]?.path ?? "";
  if (!used.has(top) || !top) used.set(top, { bytes: 0, entries: 0 });
  const place: Place = {
    store,
    path,
    exists,
    folder: folderAt(store, path),
    roots: around,
    isRoot: (folder) => roots.some((root) => root.path === folder),
    lists: (name) => lists(path, job, name),
    used: used.get(top) as Place["used"],
  };
  const turn: Turn = { place, job, taken: [], findings: [] };
  for (const [name, why] of job.names) {
    turn.taken.push(name);
    const found = examine(place, name, why);
    if (found) turn.findings.push(found);
    slice.looks++;
    if (isOver(slice)) break;
  }
  return turn;
}

function stateAfter({ place, job, taken }: Turn): number {
  const listed = taken.length === job.names.size ? folderState.listed : folderState.listing;
  return Math.max(place.folder?.state ?? 0, job.listing === "begun" && place.exists ? listed : 0);
}

const hasNews = (turn: Turn): boolean =>
  stateAfter(turn) !== (turn.place.folder?.state ?? 0) || turn.findings.some((found) => differs(found, turn.place));

/** `writes` is the database's count of other processes' writes from before the files were looked at. */
function commit(store: Store, turns: readonly Turn[], writes: unknown, gapRoot: string): void {
  const gone = store.write(() =>
    turns.flatMap((turn) => {
      const { place } = turn;
      if (store.value("pragma data_version") !== writes) {
        place.folder = folderAt(store, place.path);
        turn.findings = turn.findings.flatMap(({ name, look }) => examine(place, name, look) ?? []);
      }
      const state = stateAfter(turn);
      if (state !== (place.folder?.state ?? 0)) setFolderState(store, place.path, state);
      const news = turn.findings.filter((found) => differs(found, place));
      return news.length ? record(place, news, gapRoot) : [];
    }),
  );
  unwatchFolders(store, gone);
}

/** Takes what is done off the queue, and queues what follows from it. */
function followUp(store: Store, { place, job, taken, findings }: Turn): void {
  const { jobs, undecided } = queueOf(store);
  for (const name of taken) job.names.delete(name);
  for (const found of findings) {
    const before = found.known?.version ?? absent;
    // Only a scan finds the other names. A deep look is a part of one, or is at a file that was replaced.
    if (found.hasTwins && !found.look.deep) for (const root of place.roots.slice(0, 1)) queueListing(store, root.path);
    if (found.undecided) undecided.add(found.path);
    else if (isFolder(found.version)) {
      if (found.look.deep || before !== found.version) queueListing(store, found.path);
    } else if (before !== found.version) retakePartner(place, job, found);
  }
  if (!job.names.size) jobs.delete(place.path);
}

/**
 * Works on the wanted folders until the time is up, and gives whether there were any. If it throws, the work stays queued.
 * Files are read before the database is locked, so that a long scan leaves room for other processes.
 */
function workSlice(
  store: Store,
  isWanted: (folder: string, job: Job) => boolean,
  roots: Root[],
  gapRoot: string,
  slice: Slice,
): boolean {
  const turns: Turn[] = [];
  const { jobs } = queueOf(store);
  if (!jobs.size) return false;
  const writes = store.read(() => {
    for (const [path, job] of jobs) {
      if (!isWanted(path, job)) continue;
      // What is found in a folder can change what is known of those under it.
      if (turns.some(({ place }) => within(place.path, path) || within(path, place.path))) break;
      turns.push(lookAtSome(store, path, job, roots, slice));
      if (isOver(slice)) break;
    }
    return store.value("pragma data_version");
  });
  if (turns.some(hasNews)) commit(store, turns, writes, gapRoot);
  for (const turn of turns) followUp(store, turn);
  return turns.length > 0;
}

async function decide(store: Store, env: Env): Promise<void> {
  const queue = queueOf(store);
  const folders = [...queue.undecided];
  const tracked = await trackedAmong(folders, env);
  for (const folder of folders) {
    queue.undecided.delete(folder);
    queueLook(store, folder, { deep: true, tracked: tracked.has(folder) });
  }
}

export interface Scope {
  /** Folders and files. All that is queued at or under one of them is worked off. */
  paths: readonly string[];
  /** The worktree whose history gets a change that is in no root. */
  root: string;
  env: Env;
}

/** Resolves to true once nothing in the scope is queued, and to false if `isLate` said so first. */
export async function workOff(store: Store, scope: Scope, isLate: () => boolean): Promise<boolean> {
  const queue = queueOf(store);
  if (isWorkedOff(store)) return true;
  const tops = new Set(scope.paths);
  const parents = new Set(scope.paths.map((path) => dirname(path)));
  const isUnder = (path: string): boolean => tops.has(path) || (dirname(path) !== path && isUnder(dirname(path)));
  const isInside = tops.size > 8 ? isUnder : (path: string) => scope.paths.some((top) => within(top, path));
  const isWanted = (folder: string, { names, listing }: Job): boolean =>
    isInside(folder) ||
    (parents.has(folder) && (listing === "due" || [...names.keys()].some((name) => tops.has(childOf(folder, name)))));
  let roots = await loadRoots(store);
  let slice = newSlice();
  for (;;) {
    if (queue.jobs.size && isOver(slice)) {
      await nextTurn();
      if (isLate() && [...queue.jobs].some(([folder, job]) => isWanted(folder, job))) return false;
      roots = await loadRoots(store);
      slice = newSlice();
    }
    if (workSlice(store, isWanted, roots, scope.root, slice)) continue;
    if (![...queue.undecided].some(isInside)) return true;
    queue.deciding ??= decide(store, scope.env).finally(() => {
      queue.deciding = undefined;
    });
    await queue.deciding;
  }
}
