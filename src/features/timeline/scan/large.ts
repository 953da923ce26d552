import { constants, linkSync, statfsSync } from "node:fs";
import { chmod, copyFile, open, rm, truncate } from "node:fs/promises";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt } from "../../../lib/errors.ts";
import { ancestors } from "../../../lib/git/repo.ts";
import { within } from "../../../lib/paths.ts";
import { limits } from "../limits.ts";
import { childOf, isGitObject, onDisk, statsAt } from "../paths.ts";
import { blobHash, draftFile, putDraft } from "../store/content.ts";
import { addToCounter, beside, counter, type Store } from "../store/database.ts";
import { versionNow } from "../store/entries.ts";
import { decode, encode, isFolder, isUnsaved, type Stored } from "../store/version.ts";
import { stampFor, unsettledMs } from "./examine.ts";

// A large file is first recorded by its stamp. Its content follows from here, and takes the stamp's place.

interface LargeFile {
  folder: number;
  name: string;
  path: string;
  version: Stored;
  size: number;
}

const savesOf = beside(() => ({
  running: new Map<string, Promise<void>>(),
  /** By roots, the count of changes to large files at which none was left that could be saved. */
  settled: new Map<string, number>(),
  /** Files that take a while to save: how often in a row that was done, and until when it is not done again. */
  slow: new Map<string, { times: number; restsUntil: number }>(),
}));

const slowMs = 50;
const restFactor = 10;

/** Smallest first. */
const largeFiles = (store: Store): LargeFile[] =>
  store
    .rows<LargeFile>(
      `select folder, name, path, version, size from entries indexed by large_entries
       join folders on folders.id = folder where size > ${limits.smallFile} order by size`,
    )
    .map((file) => ({ ...file, path: childOf(file.path, file.name) }));

export function hasFreeSpace(store: Store, bytes: number): boolean {
  const disk = attempt(() => statfsSync(store.folder));
  return !disk || disk.bavail * disk.bsize - bytes > limits.freeSpace;
}

const hasUnsaved = (store: Store): boolean =>
  store.value(
    `select 1 from entries indexed by unsaved_entries where size > ${limits.smallFile} and version glob 'u*'`,
  ) !== undefined;

/** Whether a large file may have been left out because the disk is nearly full. */
export const lacksRoom = (store: Store): boolean => hasUnsaved(store) && !hasFreeSpace(store, limits.file);

/** Of a file's first bytes. */
async function hashFile(file: string | Buffer, size: number): Promise<string | undefined> {
  const handle = await open(file, "r");
  try {
    const [hash, buffer] = [blobHash(size), Buffer.allocUnsafe(Math.min(size, 2 ** 20))];
    for (let done = 0; done < size; ) {
      const { bytesRead } = await handle.read(buffer, 0, Math.min(buffer.length, size - done), done);
      if (!bytesRead) return undefined;
      hash.update(buffer.subarray(0, bytesRead));
      done += bytesRead;
    }
    return hash.digest("hex");
  } finally {
    await handle.close();
  }
}

/** Copies a file to a draft, as the stamp describes it. Gives its hash, or nothing if it has changed meanwhile. */
export async function copyToDraft(
  path: string,
  size: number,
  draft: string,
  stamp?: string,
): Promise<string | undefined> {
  const before = statsAt(path);
  if (!before?.isFile() || (stamp && stampFor(path, before) !== stamp)) return undefined;
  await sleep(stamp ? unsettledMs(before) : 0);
  await copyFile(onDisk(path), draft, constants.COPYFILE_FICLONE);
  await chmod(draft, 0o600);
  const after = statsAt(path);
  const grew = after?.ino === before.ino && after.size > size;
  if (!after || (stampFor(path, after) !== stampFor(path, before) && !grew)) return undefined;
  if (grew) await truncate(draft, size);
  const hash = await hashFile(draft, size);
  // A log that was only added to still begins with what was copied.
  return !grew || hash === (await hashFile(onDisk(path), size)) ? hash : undefined;
}

/** A pack never changes, so a second link to it is as good as a copy, and is what `git clone` makes of a local one. */
function linkToDraft({ path, size }: LargeFile, draft: string): string | undefined {
  if (size < limits.linkedPack || !isGitObject(path)) return undefined;
  return attempt(() => {
    linkSync(path, draft);
    return blobHash(size).update(basename(path)).digest("hex");
  });
}

async function save(store: Store, file: LargeFile, mayCopy: boolean): Promise<void> {
  const { folder, name, path, size, version } = file;
  const unsaved = decode(version);
  if (unsaved?.kind !== "file") return;
  const draft = draftFile(store);
  try {
    const hash =
      linkToDraft(file, draft) ??
      (mayCopy && hasFreeSpace(store, size)
        ? await copyToDraft(path, size, draft, unsaved.stamp).catch(() => undefined)
        : undefined);
    if (!hash) return;
    const saved = encode({ ...unsaved, hash });
    store.write(() => {
      putDraft(store, draft, hash, size);
      const here = [folder, name] as const;
      store.run(
        "update entries set version = ? where folder = ? and name = ? and version = ?",
        saved,
        ...here,
        version,
      );
      store.run("update changes set after = ? where folder = ? and name = ? and after = ?", saved, ...here, version);
      store.run("update changes set before = ? where folder = ? and name = ? and before = ?", saved, ...here, version);
      // The file was only touched.
      store.run("delete from changes where folder = ? and name = ? and before = after", ...here);
      addToCounter(store, "unlogged", 1);
    });
  } finally {
    await rm(draft, { force: true });
  }
}

function saveOnce(store: Store, file: LargeFile, mayCopy: boolean): Promise<void> {
  const { running, slow } = savesOf(store);
  const key = `${file.path}\0${file.version}\0${mayCopy}`;
  const work = async (): Promise<void> => {
    const sql = "select version from entries where folder = ? and name = ?";
    if (store.value(sql, file.folder, file.name) !== file.version) return;
    const started = Date.now();
    await save(store, file, mayCopy);
    const [ms, last] = [Date.now() - started, slow.get(file.path)];
    const times = last && started - last.restsUntil < 60_000 ? last.times + 1 : 1;
    if (ms > slowMs && file.size >= limits.restingFile)
      slow.set(file.path, { times, restsUntil: Date.now() + (times > 3 ? ms * restFactor : 0) });
    if (slow.size > 1000) slow.clear();
  };
  if (!running.has(key))
    running.set(
      key,
      work().finally(() => running.delete(key)),
    );
  return running.get(key) as Promise<void>;
}

/**
 * Saves the large files under `roots`, smallest first, as far as each root has room, and those under `named` in any
 * case. Resolves to false if `isLate` cut that short.
 */
export async function saveLarge(
  store: Store,
  roots: readonly string[],
  named: readonly string[],
  isLate: () => boolean,
): Promise<boolean> {
  if (!hasUnsaved(store)) return true;
  const { settled, slow } = savesOf(store);
  const [key, count] = [roots.join("\0"), counter(store, "large")];
  const isNamedDue = (): boolean =>
    named.map((path) => versionNow(store, path)).some((version) => isUnsaved(version) || isFolder(version));
  if (!((roots.length && settled.get(key) !== count) || isNamedDue())) return true;
  let mayRetry = false;
  const files = largeFiles(store);
  const room = new Map(roots.map((root) => [root, limits.largeFiles]));
  const tops = new Set(named);
  const namedRoom = { bytes: limits.outsideBytes };
  for (const file of files) {
    const root = roots.find((top) => within(top, file.path));
    const isNamed = tops.size > 0 && ancestors(file.path).some((path) => tops.has(path));
    if (!root && !isNamed) continue;
    const fits = file.size <= limits.file;
    if (root && fits && !isGitObject(file.path)) room.set(root, (room.get(root) ?? 0) - file.size);
    if (!isUnsaved(file.version)) continue;
    if (isNamed && fits) namedRoom.bytes -= file.size;
    const rests = Date.now() < (slow.get(file.path)?.restsUntil ?? 0);
    const mayCopy = fits && ((isNamed && namedRoom.bytes >= 0) || (!rests && (room.get(root ?? "") ?? -1) >= 0));
    mayRetry ||= mayCopy || rests;
    if (!mayCopy && !isGitObject(file.path)) continue;
    if (isLate()) return false;
    await saveOnce(store, file, mayCopy);
  }
  if (!mayRetry) settled.set(key, count);
  return true;
}
