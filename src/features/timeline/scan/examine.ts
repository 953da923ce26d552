import { closeSync, constants, fstatSync, openSync, readSync, type Stats } from "node:fs";
import { basename, dirname } from "node:path";
import { attempt } from "../../../lib/errors.ts";
import { within } from "../../../lib/paths.ts";
import { limits } from "../limits.ts";
import { childOf, gitFolderOf, isGitObject, linkTarget, onDisk, statsAt } from "../paths.ts";
import { hashOfBytes, type Packed, pack } from "../store/content.ts";
import type { Store } from "../store/database.ts";
import { type Entry, entryIn, type Folder, folderAt, folderState } from "../store/entries.ts";
import { absent, encode, hashOf, isFolder, isLeaf, isSkipped, isUnsaved, type Stored } from "../store/version.ts";
import { looksRebuildable } from "./rebuildable.ts";
import { ownFolders, type Root } from "./roots.ts";

/** Why a path is looked at. */
export interface Look {
  /** If it is a folder, all under it is looked at too. */
  deep?: boolean;
  /** Its name is not from a listing, so it may be in another letter case on disk. */
  unlisted?: boolean;
  /** A call names it. Its absence is worth knowing, and it is saved even where the worktree is over its limit. */
  named?: boolean;
  /** It was not there before the call. */
  created?: boolean;
  /** The stamp under which it is known. While that holds, there is nothing to find. */
  stamp?: string;
  /** For a folder that looks rebuildable, once git was asked. */
  tracked?: boolean;
}

/** The folder whose entries are being looked at. */
export interface Place {
  store: Store;
  path: string;
  folder?: Folder;
  /** False if it is gone, or a link has taken its place. */
  exists: boolean;
  /** Those that it is in. */
  roots: Root[];
  isRoot(path: string): boolean;
  /** Whether its listing has exactly this name. Undefined if it cannot be listed. */
  lists(name: string): boolean | undefined;
  /** What the first scan of its worktree has taken so far. */
  used: { bytes: number; entries: number };
}

/** What stands at a path, beside what was known of it. */
export interface Finding {
  name: string;
  path: string;
  look: Look;
  known?: Entry;
  version: Stored;
  stamp: string;
  size: number;
  /** When it last changed, where the disk says. */
  changedAt?: number;
  content?: Packed;
  /** It was written in place, and has hard links, which changed with it and got no notice. */
  hasTwins?: boolean;
  /** It looks rebuildable, and git must say whether it is tracked. */
  undecided?: boolean;
}

/** Git's locks and drafts, and the shared memory of a SQLite database, which SQLite makes again. */
function isTransient(path: string, name: string): boolean {
  if (name.endsWith("-shm")) return attempt(() => statsAt(`${path.slice(0, -4)}-wal`)) !== undefined;
  const isDraft = /^\.?tmp[_-]/.test(name) && /\/objects(\/pack|\/[\da-f]{2})?\/[^/]+$/.test(path);
  return (isDraft || /\.lock$|^(FETCH_HEAD$|gc\.pid$|fsmonitor--)/.test(name)) && gitFolderOf(path) !== undefined;
}

/** A time to the microsecond, as two small numbers: those are far quicker to write than one large one. */
const compact = (ms: number): string =>
  Math.floor(ms / 1e6).toString(36) +
  Math.floor((ms % 1e6) * 1000)
    .toString(36)
    .padStart(6, "0");

/** Git touches an object that it would write again, and our link to one changes its ctime. */
export const stampFor = (path: string, { ino, size, mtimeMs, ctimeMs }: Stats): string =>
  isGitObject(path) ? `${size}.${ino}` : `${size}.${ino}.${compact(mtimeMs)}.${compact(ctimeMs)}`;

/** File times are coarse, so for this long a file can change again and keep its stamp. */
export function unsettledMs({ ctimeMs, mtimeMs }: Stats): number {
  const tick = ctimeMs % 1000 === 0 || mtimeMs % 2000 === 0 ? 2000 : 20;
  return Math.max(0, tick - Math.abs(Date.now() - ctimeMs));
}

/** On a disk that ignores letter case or the form of accents, a name also finds a file that is spelt otherwise. */
function isSpeltOtherwise({ path: folder, lists }: Place, name: string, stats: Stats): boolean {
  const others = [name.toUpperCase(), name.toLowerCase(), name.normalize("NFD"), name.normalize("NFC")];
  const other = others.find((spelling) => spelling !== name);
  if (!other || attempt(() => statsAt(childOf(folder, other)))?.ino !== stats.ino) return false;
  return lists(name) === false;
}

function readWhole(descriptor: number, size: number): Buffer {
  const bytes = Buffer.allocUnsafe(size);
  let done = 0;
  for (let count = -1; done < size && count; done += count)
    count = readSync(descriptor, bytes, done, size - done, done);
  return bytes.subarray(0, done);
}

/** Never waits on a pipe, or follows a link, that has just taken the file's place. */
function readSmall(path: string): Buffer | undefined {
  const descriptor = openSync(onDisk(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(descriptor);
    return stats.isFile() && stats.size <= limits.smallFile ? readWhole(descriptor, stats.size) : undefined;
  } finally {
    closeSync(descriptor);
  }
}

/** Whether a file is, as it now stands, the version that the index has saved for it. Writes nothing. */
export function isSavedAsItIs(store: Store, path: string): boolean {
  const known = entryIn(store, folderAt(store, dirname(path)), basename(path));
  const [hash, stats] = [hashOf(known?.version ?? absent), statsAt(path)];
  if (!hash || !stats?.isFile()) return false;
  if (known?.stamp === stampFor(path, stats)) return true;
  const bytes = attempt(() => readSmall(path));
  return bytes !== undefined && hashOfBytes(bytes) === hash;
}

function seeFile(place: Place, found: Finding, stats: Stats): Finding {
  const { path, known, look } = found;
  const [mode, stamp] = [stats.mode & 0o7777, stampFor(path, stats)];
  const retry = look.named && stats.size <= limits.smallFile && isUnsaved(known?.version ?? absent);
  if (known?.stamp === stamp && !retry) return { ...found, version: known.version, stamp };
  const isNews = !known && place.folder?.state !== folderState.listed;
  const hasRoom = !isNews || look.named || place.used.bytes < limits.smallFiles;
  const settled = !unsettledMs(stats);
  const bytes = stats.size <= limits.smallFile && hasRoom ? attempt(() => readSmall(path)) : undefined;
  if (!bytes) {
    const version = encode({ kind: "file", mode, size: stats.size, stamp });
    return { ...found, version, stamp, size: stats.size };
  }
  if (isNews) place.used.bytes += bytes.length;
  const content = pack(place.store, bytes);
  const version = encode({ kind: "file", mode, size: bytes.length, hash: content.hash });
  return { ...found, version, stamp: settled ? stamp : "", size: bytes.length, content };
}

function holdsEntries(store: Store, path: string): boolean {
  const folder = folderAt(store, path);
  return Boolean(folder?.state && store.value("select 1 from entries where folder = ? limit 1", folder.id));
}

function seeFolder(place: Place, found: Finding, stats: Stats): Finding {
  const { path, known, look } = found;
  const before = known?.version ?? absent;
  const covered = { ...found, version: encode({ kind: "folder", mode: stats.mode & 0o7777 }) };
  if (place.isRoot(path)) return covered;
  const isNews = known ? isSkipped(before) : place.folder?.state !== folderState.listed;
  const crowded = encode({ kind: "skipped", why: "crowded" });
  if (before === crowded || (isNews && place.used.entries > limits.entries)) return { ...found, version: crowded };
  // A folder that already holds work stays covered, whatever is put beside it.
  if (look.tracked || gitFolderOf(path) || (isFolder(before) && holdsEntries(place.store, path))) return covered;
  if (!looksRebuildable(path)) return covered;
  const version = encode({ kind: "skipped", why: "rebuildable" });
  return { ...found, version, undecided: look.tracked === undefined && before !== version };
}

/** Looks at one path. Undefined if it is unchanged by its stamp, is never recorded, or cannot be seen. Writes nothing. */
export function examine(place: Place, name: string, look: Look): Finding | undefined {
  const path = childOf(place.path, name);
  if (isTransient(path, name) || ownFolders(place.store).some((folder) => within(folder, path))) return undefined;
  let stats: Stats | undefined;
  try {
    stats = place.exists ? statsAt(path) : undefined;
  } catch {
    return undefined;
  }
  const isExcluded = !place.isRoot(path) && place.roots.some((root) => root.isExcluded(path));
  if (stats?.isFile() && !isExcluded && look.stamp && look.stamp === stampFor(path, stats)) return undefined;
  const known = entryIn(place.store, place.folder, name);
  const found: Finding = { name, path, look, known, version: absent, stamp: "", size: 0 };
  if (!stats || (look.unlisted && isSpeltOtherwise(place, name, stats))) return found;
  found.changedAt = stats.ctimeMs;
  if (isExcluded) return { ...found, version: encode({ kind: "skipped", why: "excluded" }) };
  if (stats.isFile()) {
    const seen = seeFile(place, found, stats);
    seen.hasTwins = stats.nlink > 1 && isLeaf(known?.version ?? absent) && known?.version !== seen.version;
    return seen;
  }
  if (stats.isDirectory()) return seeFolder(place, found, stats);
  // Sockets, pipes and devices hold no work.
  const target = stats.isSymbolicLink() ? attempt(() => linkTarget(path)) : undefined;
  return target === undefined ? found : { ...found, version: encode({ kind: "link", target }) };
}
