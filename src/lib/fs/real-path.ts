import { lstatSync, readdirSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { basename, dirname } from "node:path";
import { attempt } from "../errors.ts";
import { foldName, isAbsolutePath, isWindows, resolvePath, slashed } from "../paths.ts";
import { residentCache } from "../resident.ts";
import { stampOf } from "./files.ts";

const entryAt = (path: string): Stats | undefined => attempt(() => lstatSync(path, { throwIfNoEntry: false }));
const childOf = (folder: string, name: string): string => (folder.endsWith("/") ? folder : `${folder}/`) + name;
const namesIn = (folder: string): string[] => attempt(() => readdirSync(folder)) ?? [];
const otherCase = (name: string): string => (name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase());

const listings = residentCache<Map<string, string>>("fs.listings", 20);
const spellings = residentCache<string>("fs.spellings");

/** The name that `folder` lists for an entry that is there. A disk that heeds case costs one `lstat`. */
function listedName(folder: string, name: string): string | undefined {
  if (!entryAt(childOf(folder, otherCase(name)))) return undefined;
  const names = listings(folder, stampOf(folder), () => {
    const listed = namesIn(folder);
    return new Map([
      ...listed.map((each) => [foldName(each), each] as const),
      ...listed.map((each) => [each, each] as const),
    ]);
  });
  return names.get(name) ?? names.get(foldName(name)) ?? name;
}

/**
 * The system's `realpath` gives the disk's spelling on macOS and Windows. Linux's repeats what it was given, also on a
 * disk that ignores case, such as WSL's `/mnt/c`.
 */
function asListed(path: string): string {
  const [folder, name] = [dirname(path), basename(path)];
  const listed = folder === path ? undefined : otherCase(name) === name ? name : listedName(folder, name);
  return listed ? childOf(asListed(folder), listed) : path;
}

/**
 * An absolute path with its links followed, and in the disk's own letter case and accents, as far as it exists. Two
 * spellings of one file give the same string. `keepLink` leaves a link at the very end alone, as a delete does.
 */
export function realPath(path: string, { keepLink = false } = {}, hops = 0): string {
  const [folder, name] = [dirname(path), basename(path)];
  // On Windows, `/tmp` and the like are Git Bash's own, and not the folders of that name on the current drive.
  const onDisk = isAbsolutePath(path) && !(isWindows && /^\/[^/]/.test(path));
  if (!onDisk || folder === path || path.length > 4096) return slashed(path);
  const stats = entryAt(path);
  if (keepLink && stats?.isSymbolicLink()) return childOf(realPath(folder), listedName(folder, name) ?? name);
  const resolved = stats && attempt(() => realpathSync.native(path));
  if (resolved && process.platform !== "linux") return slashed(resolved);
  if (resolved) return spellings(resolved, `${stats.ino} ${stats.ctimeMs}`, () => asListed(resolved));
  const realFolder = realPath(folder, {}, hops);
  const target = stats?.isSymbolicLink() && hops < 8 && attempt(() => readlinkSync(path));
  return target ? realPath(resolvePath(realFolder, target), {}, hops + 1) : resolvePath(realFolder, name);
}

const caseless = residentCache<boolean>("fs.ignores-case");

/** Whether `Makefile` and `makefile` are one file in this folder, as they usually are on macOS and Windows. */
export function ignoresCase(folder: string): boolean {
  return caseless(folder, String(Date.now() >> 16), () => {
    const names = namesIn(folder);
    const name = names.find((each) => /^[ -~]+$/.test(each) && otherCase(each) !== each);
    if (!name) return dirname(folder) !== folder && ignoresCase(dirname(folder));
    return !names.includes(otherCase(name)) && entryAt(childOf(folder, otherCase(name))) !== undefined;
  });
}
