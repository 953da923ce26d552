import { basename, dirname } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Env } from "../../../lib/dirs.ts";
import { codeOf } from "../../../lib/errors.ts";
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

const sliceMs = 5;
const maxRetakes = 8;
const listed: Look = { deep: true };

function jobFor(store: Store, folder: string): Job {
  const { jobs } = queueOf(store);
  const job = jobs.get(folder) ?? { names: new Map(), retakes: 0 };
  jobs.set(folder, job);
  return job;
}

export function queueLook(store: Store, path: string, look: Look): void {
  const { names } = jobFor(store, dirname(path));
  const earlier = names.get(basename(path));
  names.set(basename(path), { ...earlier, ...look, deep: earlier?.deep || look.deep });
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
  const folder = folderAt(store, path);
  if (!folder?.state)
    store.run("insert into folders (path, state) values (?, 1) on conflict do update set state = max(state, 1)", path);
  const known =
    folder && store.value<string>("select group_concat(name, '/') from entries where folder = ?", folder.id);
  const present = new Set(names);
  const missing = (known?.split("/") ?? []).filter((name) => !present.has(name));
  for (const name of missing) job.names.set(name, { ...job.names.get(name), deep: true, unlisted: true });
  for (const name of names) job.names.set(name, job.names.has(name) ? { ...job.names.get(name), deep: true } : listed);
  job.listing = "begun";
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

/** Works on one folder for a few milliseconds. If it throws, the work stays queued. */
function takeTurn(store: Store, path: string, job: Job, roots: Root[], gapRoot: string): void {
  const { jobs, undecided, used } = queueOf(store);
  const exists = isRealFolder(path);
  if (job.listing === "due") list(store, path, job, exists);
  const around = rootsAround(roots, path);
  const top = around[0]?.path ?? "";
  if (!used.has(top)) used.set(top, { bytes: 0, entries: 0 });
  const place: Place = {
    store,
    path,
    exists,
    roots: around,
    isRoot: (folder) => roots.some((root) => root.path === folder),
    used: (top && used.get(top)) || { bytes: 0, entries: 0 },
  };
  const taken: string[] = [];
  let findings: Finding[] = [];
  const writes = store.value("pragma data_version");
  place.folder = folderAt(store, path);
  const until = performance.now() + sliceMs;
  for (const [name, look] of job.names) {
    taken.push(name);
    const found = examine(place, name, look);
    if (found) findings.push(found);
    if (performance.now() > until) break;
  }
  const isLast = taken.length === job.names.size;
  const completes = isLast && job.listing === "begun" && place.folder?.state === folderState.listing;
  // Files are read before the lock is taken, so that a long scan leaves room for other processes.
  if (completes || findings.some((found) => differs(found, place))) {
    const gone = store.write(() => {
      if (store.value("pragma data_version") !== writes) {
        place.folder = folderAt(store, path);
        findings = findings.flatMap(({ name, look }) => examine(place, name, look) ?? []);
      }
      const news = findings.filter((found) => differs(found, place));
      const folders = news.length ? record(place, news, gapRoot) : [];
      if (completes) setFolderState(store, path, folderState.listed);
      return folders;
    });
    unwatchFolders(store, gone);
  }
  for (const name of taken) job.names.delete(name);
  for (const found of findings) {
    const before = found.known?.version ?? absent;
    if (found.undecided) undecided.add(found.path);
    else if (isFolder(found.version)) {
      if (found.look.deep || before !== found.version) queueListing(store, found.path);
    } else if (before !== found.version) retakePartner(place, job, found);
  }
  if (!job.names.size) jobs.delete(path);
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
  const tops = new Set(scope.paths);
  const parents = new Set(scope.paths.map((path) => dirname(path)));
  const isUnder = (path: string): boolean => tops.has(path) || (dirname(path) !== path && isUnder(dirname(path)));
  const isInside = tops.size > 8 ? isUnder : (path: string) => scope.paths.some((top) => within(top, path));
  const isWanted = (folder: string, { names, listing }: Job): boolean =>
    isInside(folder) ||
    (parents.has(folder) && (listing === "due" || [...names.keys()].some((name) => tops.has(childOf(folder, name)))));
  let roots = await loadRoots(store);
  let since = performance.now();
  for (;;) {
    let worked = false;
    for (const [folder, job] of queue.jobs) {
      if (!isWanted(folder, job)) continue;
      worked = true;
      while (queue.jobs.get(folder) === job) {
        takeTurn(store, folder, job, roots, scope.root);
        if (performance.now() - since < sliceMs) continue;
        await nextTurn();
        if (isLate()) return false;
        roots = await loadRoots(store);
        since = performance.now();
      }
    }
    if (worked) continue;
    if (![...queue.undecided].some(isInside)) return true;
    queue.deciding ??= decide(store, scope.env).finally(() => {
      queue.deciding = undefined;
    });
    await queue.deciding;
  }
}
