import { type FSWatcher, readFileSync, rmSync, statfsSync, watch, writeFileSync } from "node:fs";
import { basename, join, win32 } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { attempt } from "../../../lib/errors.ts";
import { makePrivateDir, statOf } from "../../../lib/fs/files.ts";
import { lazy } from "../../../lib/memo.ts";
import { slashed, within } from "../../../lib/paths.ts";
import { childOf, onDisk } from "../paths.ts";
import { beside, type Store } from "../store/database.ts";

// Notices only say where to look. Wherever one may have been lost, the root is no longer trusted, and is scanned.

export interface WatchedRoot {
  /** Every change since its last scan began has left a notice. */
  trusted: boolean;
  /** Its inode and mode. No notice comes when a folder above it is moved. */
  identity?: string;
  usedAt: number;
  isScanning?: boolean;
  scannedAt: number;
  scanMs: number;
  /** The inode of the folder that a watch of the whole tree was opened on. */
  inode?: number;
}

/** Linux watches one folder at a time. macOS and Windows watch a whole tree. */
const watchesTrees = (): boolean => process.platform === "darwin" || process.platform === "win32";

const inotifyLimit = (name: string, usual: number): number =>
  Number(attempt(() => readFileSync(`/proc/sys/fs/inotify/${name}`, "utf8"))) || usual;

/** Half of the user's watches are left to editors and dev servers. */
const maxWatches = lazy(() => Math.min(inotifyLimit("max_user_watches", 8192) / 2, 60_000));

/** Node drops the kernel's word that its queue overflowed. The queue is read in one go, so a burst near its size stands for that. */
const maxInotifyBurst = lazy(() => inotifyLimit("max_queued_events", 16_384) / 2);

/** Node also drops the word of FSEvents that it lost notices, which it does in storms. */
const maxBurst = (): number => (watchesTrees() ? 1000 : maxInotifyBurst());

/** A watch takes a kilobyte. Past this many, only worktrees that were used within this time keep theirs. */
const usualWatches = 12_000;
const restedMs = 30_000;

const maxNotices = 20_000;
const cookieMs = 1000;
const cookieRepeatMs = 100;

/** NFS, SMB, CIFS, SMB2, FUSE, 9P, Ceph, AFS, Lustre and VirtualBox: their files change with no word to this kernel. */
const remoteDisks = new Set([
  0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x65735546, 0x01021997, 0x00c36400, 0x5346414f, 0x0bd00bd0, 0x786f4256,
]);

const cookiesDir = ({ folder }: Store): string => `${folder}/cookies`;

export const watchesOf = beside((store) => {
  const state = {
    roots: new Map<string, WatchedRoot>(),
    watchers: new Map<string, FSWatcher>(),
    /** Folders for which no watch could be had. They are listed every time. */
    unwatched: new Set<string>(),
    /** Paths, and whether each may have been replaced as a whole. */
    notices: new Map<string, boolean>(),
    burst: 0,
    cookies: new Map<string, () => void>(),
    cookiesMade: 0,
    onNotice: (): void => {},
  };
  store.closed.addEventListener("abort", () => {
    for (const watcher of state.watchers.values()) watcher.close();
  });
  return state;
});

function distrustAll(store: Store): void {
  const { roots, notices } = watchesOf(store);
  for (const root of roots.values()) root.trusted = false;
  notices.clear();
}

function countNotice(store: Store): void {
  const state = watchesOf(store);
  if (!state.burst++)
    setImmediate(() => {
      state.burst = 0;
    });
  if (state.burst >= maxBurst() || state.notices.size > maxNotices) distrustAll(store);
}

/** Windows tells of a file that is gone by the name that was used, which may be one like `LONGNA~1.TXT`. */
const isShortName = (name: string): boolean => process.platform === "win32" && /~\d+(\.\w{1,3})?(\\|$)/.test(name);

function notice(store: Store, folder: string, type: string, name: string | null): void {
  const { notices, roots, onNotice } = watchesOf(store);
  countNotice(store);
  // No name means that Windows' buffer overflowed. A root's own removal comes under its name, as a child's would.
  const isOfFolder =
    !name ||
    name.includes("\uFFFD") ||
    isShortName(name) ||
    (type === "rename" && roots.has(folder) && name === basename(folder));
  const path = isOfFolder ? folder : childOf(folder, slashed(name));
  notices.set(path, isOfFolder || type === "rename" || notices.get(path) === true);
  onNotice();
}

/** A watcher knows its own place, so that tens of thousands can share two listeners. */
type Watcher = FSWatcher & { store: Store; folder: string };

function onChange(this: Watcher, type: string, name: string | null): void {
  const { store, folder } = this;
  // Once its folder is deleted, a watch on Windows repeats that folder's whole path for as long as it is open.
  if (process.platform === "win32" && win32.isAbsolute(name ?? "")) this.emit("error");
  else if (folder === cookiesDir(store)) watchesOf(store).cookies.get(name ?? "")?.();
  else notice(store, folder, type, name);
}

function onError(this: Watcher): void {
  this.close();
  watchesOf(this.store).watchers.delete(this.folder);
  distrustAll(this.store);
}

function open(store: Store, folder: string): boolean {
  const { watchers } = watchesOf(store);
  const earlier = watchers.get(folder);
  const watcher = attempt(() => watch(onDisk(folder), { persistent: false, recursive: watchesTrees() }));
  earlier?.close();
  if (watcher)
    watchers.set(folder, Object.assign(watcher, { store, folder }).on("change", onChange).on("error", onError));
  else watchers.delete(folder);
  return watcher !== undefined;
}

/** Lets the worktree that has rested longest give up its watches. Its next call then costs one scan. */
function makeRoom(store: Store): void {
  const [path, root] = [...watchesOf(store).roots].sort(([, a], [, b]) => a.usedAt - b.usedAt)[0] ?? [];
  if (path && root && !root.isScanning && Date.now() - root.usedAt > restedMs) unwatchRoot(store, path);
}

/** Call it before each listing: the folder may be a new one under an old name. */
export function watchFolder(store: Store, folder: string): void {
  const { roots, watchers, unwatched } = watchesOf(store);
  if (watchesTrees() || ![...roots.keys()].some((root) => within(root, folder))) return;
  if (watchers.size >= usualWatches && !watchers.has(folder)) makeRoom(store);
  const hasRoom = watchers.has(folder) || watchers.size < maxWatches();
  if (hasRoom && open(store, folder)) unwatched.delete(folder);
  else unwatched.add(folder);
}

export function unwatchFolders(store: Store, folders: readonly string[]): void {
  const { watchers, unwatched } = watchesOf(store);
  for (const folder of folders) {
    unwatched.delete(folder);
    const watcher = watchers.get(folder);
    if (!watcher) continue;
    watcher.close();
    watchers.delete(folder);
    // On Linux each closed watch takes a place in the queue. On macOS it restarts the one stream of all watches.
    if (watchesTrees()) distrustAll(store);
    else countNotice(store);
  }
}

/** Begins to watch a root, unless its disk gives no notices. */
export function watchRoot(store: Store, path: string): WatchedRoot | undefined {
  const { roots } = watchesOf(store);
  if (!roots.has(path)) {
    const hasNotices = watchesTrees()
      ? // A cookie only shows that earlier notices have come if it is on the same disk.
        statOf(path)?.dev === statOf(store.folder)?.dev
      : process.platform === "linux" && !remoteDisks.has((attempt(() => statfsSync(path).type) ?? 0) >>> 0);
    if (hasNotices) roots.set(path, { trusted: false, usedAt: 0, scannedAt: 0, scanMs: 0 });
  }
  return roots.get(path);
}

export function unwatchRoot(store: Store, path: string): void {
  const { roots, watchers, unwatched, notices } = watchesOf(store);
  roots.delete(path);
  const isUnused = (folder: string): boolean =>
    within(path, folder) && ![...roots.keys()].some((root) => within(root, folder));
  unwatchFolders(store, [...watchers.keys(), ...unwatched].filter(isUnused));
  for (const noticed of notices.keys()) if (isUnused(noticed)) notices.delete(noticed);
}

/** FSEvents holds notices back for 50 ms, so a tree that takes less than that is sooner scanned. */
const worthWatchingMs = (): number => (process.platform === "darwin" ? 50 : 5);

/** Writes a file of our own, and waits for its notice, which comes after those of all earlier changes. */
async function passCookie(store: Store): Promise<boolean> {
  const state = watchesOf(store);
  const folder = cookiesDir(store);
  if (!state.watchers.has(folder)) {
    makePrivateDir(folder);
    distrustAll(store);
    if (!open(store, folder)) return false;
  }
  const name = `${process.pid}-${state.cookiesMade++}`;
  const write = (): void => writeFileSync(join(folder, name), "", { mode: 0o600 });
  // FSEvents starts a moment after a watch is opened, and says nothing of a file that is written before that.
  const repeat = setInterval(() => attempt(write), cookieRepeatMs).unref();
  const came = await new Promise<boolean>((resolve) => {
    state.cookies.set(name, () => resolve(true));
    setTimeout(resolve, cookieMs, false).unref();
    write();
  }).catch(() => false);
  clearInterval(repeat);
  state.cookies.delete(name);
  rmSync(join(folder, name), { force: true });
  return came;
}

/** Resolves once the notice of every change so far has come, to whether that is certain. */
export async function awaitNotices(store: Store, path: string): Promise<boolean> {
  const state = watchesOf(store);
  if (watchesTrees()) {
    const root = state.roots.get(path);
    if (!root || root.scanMs < worthWatchingMs()) return false;
    // A watch of a tree gives no notice when the tree itself is moved away.
    const inode = statOf(path)?.ino;
    if (!state.watchers.has(path) || inode !== root.inode) {
      root.inode = inode;
      distrustAll(store);
      if (!open(store, path)) return false;
    }
    if (!(await passCookie(store))) return false;
  }
  // inotify queues a notice within the system call that causes it, so one poll of the event loop brings them all.
  // Windows hands over a watch's next notices only when asked again, which takes a turn for each batch.
  for (let turns = 0, size = -1; turns < 2 || (turns < 10 && size !== state.notices.size); turns++) {
    size = state.notices.size;
    await nextTurn();
  }
  return true;
}
