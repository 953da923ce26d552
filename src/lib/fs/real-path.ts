import { lstatSync, readdirSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { basename, dirname } from "node:path";
import { attempt } from "../errors.ts";
import { foldName, isAbsolutePath, resolvePath, slashed } from "../paths.ts";
import { residentCache } from "../resident.ts";

const entryAt = (path: string): Stats | undefined => attempt(() => lstatSync(path, { throwIfNoEntry: false }));
const childOf = (folder: string, name: string): string => (folder.endsWith("/") ? folder : `${folder}/`) + name;
const namesIn = (folder: string): string[] => attempt(() => readdirSync(folder)) ?? [];
const otherCase = (name: string): string => (name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase());

/** The name that `folder` lists for an entry that is there. */
function listedName(folder: string, name: string): string {
  const names = namesIn(folder);
  const folded = foldName(name);
  return names.includes(name) ? name : (names.find((other) => foldName(other) === folded) ?? name);
}

/**
 * The system's `realpath` gives the disk's spelling on macOS and Windows. Linux's repeats what it was given, also on a
 * disk that ignores case, such as WSL's `/mnt/c`. A disk that heeds case costs one more `lstat` here.
 */
function asListed(path: string): string {
  const [folder, name] = [dirname(path), basename(path)];
  if (folder === path) return path;
  return entryAt(childOf(folder, otherCase(name))) ? childOf(asListed(folder), listedName(folder, name)) : path;
}

/**
 * An absolute path with its links followed, and in the disk's own letter case and accents, as far as it exists. Two
 * spellings of one file give the same string. `keepLink` leaves a link at the very end alone, as a delete does.
 */
export function realPath(path: string, { keepLink = false } = {}, hops = 0): string {
  const folder = dirname(path);
  if (!isAbsolutePath(path) || folder === path || path.length > 4096) return slashed(path);
  const stats = entryAt(path);
  if (keepLink && stats?.isSymbolicLink()) return childOf(realPath(folder), listedName(folder, basename(path)));
  const resolved = stats && attempt(() => realpathSync.native(path));
  if (resolved) return process.platform === "linux" ? asListed(resolved) : slashed(resolved);
  const realFolder = realPath(folder, {}, hops);
  const target = stats?.isSymbolicLink() && hops < 8 && attempt(() => readlinkSync(path));
  return target ? realPath(resolvePath(realFolder, target), {}, hops + 1) : resolvePath(realFolder, basename(path));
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
