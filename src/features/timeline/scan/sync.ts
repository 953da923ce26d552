import { dirname } from "node:path";
import type { Env } from "../../../lib/dirs.ts";
import { attempt } from "../../../lib/errors.ts";
import { statOf } from "../../../lib/fs/files.ts";
import { realPath } from "../../../lib/fs/real-path.ts";
import { logFailure } from "../../../lib/log.ts";
import { within } from "../../../lib/paths.ts";
import { limits } from "../limits.ts";
import { childOf, isGitFolder, namesIn, statsAt } from "../paths.ts";
import { excludedBy, isFollowed, type Site } from "../site.ts";
import { closeAbandoned, isAbandoned, openCalls } from "../steps/open-calls.ts";
import { beside, databaseFile, isOpen, type Store } from "../store/database.ts";
import { folderAt, skippedAround } from "../store/entries.ts";
import { isSavedAsItIs } from "./examine.ts";
import { saveLarge } from "./large.ts";
import { isWorkedOff, queueListing, queueLook, workOff } from "./queue.ts";
import { looksRebuildable } from "./rebuildable.ts";
import { addRoot } from "./roots.ts";
import { awaitNotices, unwatchRoot, watchesOf, watchRoot } from "./watches.ts";

export interface SyncOptions {
  /** The folders to follow whole. By default, the site's. */
  roots?: readonly string[];
  /** Files and folders to look at in any case, wherever they are. */
  named?: readonly string[];
  /** Paths outside the roots that are known to be new. */
  created?: readonly string[];
  /** Looks at every file, and trusts no notice. */
  scan?: boolean;
  /** Where notices are not enough, a scan that began after this time is waited for, and no new one begun. */
  scannedSince?: number;
  /** Which large files to wait for. In the daemon the rest follow by themselves. */
  large?: "all" | "named";
  waitMs?: number;
}

const unusedMs = 3_600_000;
const firstDelayMs = 1000;
const longestDelayMs = 30_000;
const longestLogBytes = 2 ** 20;

const backgroundOf = beside(() => ({
  env: {} as Env,
  timer: undefined as NodeJS.Timeout | undefined,
  delayMs: firstDelayMs,
  ranAt: 0,
}));

/** By root, when its newest scan was queued. */
const scanStarts = beside(() => new Map<string, number>());

/** The worktree, and the git folder that holds its branches and its index, if that lies elsewhere. */
export function rootsOf(site: Site): string[] {
  const { root, repo } = site.project;
  if (!isFollowed(site)) return [];
  return repo && !within(root, repo.commonDir) && isGitFolder(repo.commonDir)
    ? [root, realPath(repo.commonDir)]
    : [root];
}

/** Whether a folder is small enough to be saved for a call that names it. */
export function isWithinLimits(top: string): boolean {
  const folders = [top];
  let [files, bytes] = [0, 0];
  for (const folder of folders) {
    for (const name of attempt(() => namesIn(folder)) ?? []) {
      const path = childOf(folder, name);
      const stats = attempt(() => statsAt(path));
      if (stats?.isDirectory() && !looksRebuildable(path)) folders.push(path);
      if (stats?.isFile() && stats.size <= limits.file) bytes += stats.size;
      if (++files > limits.outsideFiles || bytes > limits.outsideBytes) return false;
    }
  }
  return true;
}

/** Moves a root's notices to the queue. One from inside a new or a skipped folder stands for that folder. */
function queueNotices(store: Store, root: string): void {
  const { notices, unwatched } = watchesOf(store);
  for (const [noticed, replaced] of notices) {
    if (!within(root, noticed)) continue;
    let path = noticed;
    while (path !== root && !folderAt(store, dirname(path))?.state) path = dirname(path);
    queueLook(store, path, { deep: replaced && path === noticed, unlisted: true });
    notices.delete(noticed);
  }
  for (const folder of unwatched) if (within(root, folder)) queueListing(store, folder);
}

function identityOf(root: string): string {
  const stats = attempt(() => statsAt(root));
  return `${stats?.ino} ${stats?.mode}`;
}

/** The paths in these roots that have changed since they were last recorded. Undefined if only a scan could tell. */
export async function pendingChanges(store: Store, roots: readonly string[]): Promise<string[] | undefined> {
  for (const root of roots) if (!(await awaitNotices(store, root))) return undefined;
  const { roots: watched, notices, unwatched } = watchesOf(store);
  const hasAllNotices = (root: string): boolean =>
    watched.get(root)?.trusted === true && watched.get(root)?.identity === identityOf(root);
  if (unwatched.size || !isWorkedOff(store) || !roots.every(hasAllNotices)) return undefined;
  return [...notices.keys()].filter((path) => roots.some((root) => within(root, path)));
}

/** Queues what may have changed in a root. Gives what to call once that is worked off. */
async function queueRoot(
  store: Store,
  path: string,
  { scan, scannedSince = Number.POSITIVE_INFINITY }: SyncOptions,
  watching: boolean,
): Promise<() => void> {
  const { roots } = watchesOf(store);
  const watched = watching ? watchRoot(store, path) : roots.get(path);
  const certain = watched !== undefined && (await awaitNotices(store, path));
  const identity = identityOf(path);
  const hasAllNotices = certain && watched.trusted && watched.identity === identity;
  queueNotices(store, path);
  if (!scan && (hasAllNotices || (scanStarts(store).get(path) ?? 0) >= scannedSince)) return () => {};
  const started = Date.now();
  queueLook(store, path, { deep: true });
  scanStarts(store).set(path, started);
  if (!watched) return () => {};
  Object.assign(watched, {
    trusted: certain,
    identity,
    isScanning: true,
    scannedAt: started,
    scanMs: Math.max(watched.scanMs, 1000),
  });
  return () => {
    Object.assign(watched, { isScanning: false, scanMs: Date.now() - started });
  };
}

function queueNamed(store: Store, path: string, roots: readonly string[], scanned: boolean): void {
  const isInRoot = roots.some((root) => within(root, path));
  const skipped = skippedAround(store, path);
  if (isInRoot && scanned && !skipped && attempt(() => isSavedAsItIs(store, path))) return;
  const isFolder = attempt(() => statsAt(path))?.isDirectory();
  if (skipped === "x excluded" || dirname(path) === path) return;
  if (isFolder && (skipped === "x rebuildable" || ((skipped || !isInRoot) && !isWithinLimits(path)))) return;
  queueLook(store, path, { named: true, unlisted: true, deep: !isInRoot || !scanned || Boolean(skipped) });
}

/** Saves what has changed while nobody waits. Under changes that never stop, it comes less and less often. */
function continueInBackground(store: Store): void {
  const background = backgroundOf(store);
  if (background.timer) return;
  const isBusy = Date.now() - background.ranAt < background.delayMs;
  background.delayMs = isBusy ? Math.min(2 * background.delayMs, longestDelayMs) : firstDelayMs;
  const work = async (): Promise<void> => {
    for (const [root, { usedAt }] of [...watchesOf(store).roots]) {
      const { notices } = watchesOf(store);
      const isDue = [...notices.keys()].some((path) => within(root, path)) || openCalls(store).some(isAbandoned);
      if (Date.now() - usedAt > unusedMs) unwatchRoot(store, root);
      else if (isDue) await syncRoots(store, { root, env: background.env }, { roots: [root], large: "all" });
    }
  };
  const tidy = (): void => {
    // A host that is killed leaves its call open, and the person's next edit must not be taken for that call's.
    if (store.value("select 1 from calls where pid is not null and kind = 'call'")) continueInBackground(store);
    const logBytes = statOf(`${databaseFile(store.dirs)}-wal`)?.size ?? 0;
    if (logBytes <= longestLogBytes) return;
    // Emptying the log waits for readers, so that is only done once none has held the copying back.
    const pages = store.row<{ log: number; checkpointed: number }>("pragma wal_checkpoint(passive)");
    if (pages?.log === pages?.checkpointed) store.value("pragma wal_checkpoint(truncate)");
  };
  background.timer = setTimeout(async () => {
    if (!isOpen(store)) return;
    await work().catch(logFailure(store.dirs, "timeline"));
    Object.assign(background, { timer: undefined, ranAt: Date.now() });
    attempt(tidy);
  }, background.delayMs).unref();
}

async function syncRoots(
  store: Store,
  { root, env, signal, resident = false }: Pick<Site, "env" | "signal" | "resident"> & { root: string },
  options: SyncOptions,
): Promise<boolean> {
  const { roots = [], named = [], created = [], large, waitMs = Number.POSITIVE_INFINITY } = options;
  const started = Date.now();
  const until = performance.now() + waitMs;
  const isLate = (): boolean => performance.now() > until || (signal?.aborted ?? false);
  const finishers: (() => void)[] = [];
  for (const path of roots) finishers.push(await queueRoot(store, path, options, resident));
  const finish = async (late: () => boolean): Promise<boolean> => {
    if (!(await workOff(store, { paths: roots, root, env }, late))) return false;
    for (const finisher of finishers) finisher();
    closeAbandoned(store, roots, started);
    return true;
  };
  const scanned = await finish(isLate);
  // What a call names is saved even if a first scan has used up the time.
  const isCancelled = (): boolean => signal?.aborted ?? false;
  for (const path of named) queueNamed(store, path, roots, scanned);
  for (const path of created) queueLook(store, path, { created: true, deep: true });
  const paths = [...named, ...created];
  const saveNamed = async (late: () => boolean): Promise<boolean> =>
    (!paths.length || (await workOff(store, { paths, root, env }, late))) &&
    (!large || !named.length || (await saveLarge(store, [], named, late)));
  const hasNamed = await saveNamed(isCancelled);
  const saved = hasNamed && scanned && (large !== "all" || (await saveLarge(store, roots, [], isLate)));
  const saveRest = async (): Promise<void> => {
    const never = (): boolean => false;
    if (!hasNamed) await saveNamed(never);
    if (!scanned) await finish(never);
    await saveLarge(store, roots, named, never);
  };
  if (resident && !(saved && large === "all"))
    void Promise.resolve().then(saveRest).catch(logFailure(store.dirs, "timeline"));
  return saved;
}

/** Brings the log up to date. Resolves to false if the time ran out first; the daemon then goes on by itself. */
export function sync(store: Store, site: Site, options: SyncOptions = {}): Promise<boolean> {
  const { root } = site.project;
  const roots = options.roots ?? rootsOf(site);
  let { scan } = options;
  for (const path of roots) {
    if (addRoot(store, path, path === root ? excludedBy(site) : undefined)) scan = true;
    const watched = site.resident ? watchRoot(store, path) : undefined;
    if (watched) watched.usedAt = Date.now();
  }
  if (site.resident) {
    backgroundOf(store).env = site.env;
    watchesOf(store).onNotice = () => continueInBackground(store);
    continueInBackground(store);
  }
  const { env, signal, resident } = site;
  return syncRoots(store, { root, env, signal, resident }, { ...options, roots, scan });
}

/** A write through a memory map or another hard link leaves no notice, so between turns a root is scanned now and then. */
export function isScanDue(store: Store, root: string): boolean {
  const watched = watchesOf(store).roots.get(root);
  return watched !== undefined && (watched.scanMs < 30 || Date.now() - watched.scannedAt > 200 * watched.scanMs);
}
