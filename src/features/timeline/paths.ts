import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { join, posix } from "node:path";
import type { Dirs } from "../../lib/dirs.ts";
import { codeOf } from "../../lib/errors.ts";
import { realPath } from "../../lib/fs/real-path.ts";
import { isWindows, slashed, within } from "../../lib/paths.ts";

// The timeline knows a file by its absolute path with forward slashes, as the disk spells it and with no link among its folders.

export const timelineDir = (dirs: Dirs): string => join(dirs.state, "timeline");

const withSeparator = (folder: string): string => (folder.endsWith("/") ? folder : `${folder}/`);

/** `join`, without the cost of normalising. */
export const childOf = (folder: string, name: string): string => withSeparator(folder) + name;

/** The arguments of `inSubtree`. "0" is the character after the slash. */
export function subtree(folder: string): [string, string, string] {
  const start = withSeparator(folder);
  return [folder, start, `${start.slice(0, -1)}0`];
}

/** SQL for a folder and those under it. */
export const inSubtree = "(folders.path = ? or (folders.path > ? and folders.path < ?))";

export const pathFrom = (root: string, path: string): string =>
  path !== root && within(root, path) ? path.slice(withSeparator(root).length) : posix.relative(`/${root}`, `/${path}`);

const gitsOwnName =
  /\/(?=([A-Z]+_)*(HEAD|(EDIT)?MSG)(\.lock)?$|(config|index|packed-refs|shallow)(\.lock)?$|(objects|refs|reftable|logs|hooks|info|worktrees|modules|lfs|rr-cache)(\/|$))/g;

export const isGitFolder = (folder: string): boolean =>
  ["HEAD", "objects", "refs"].every((name) => existsSync(childOf(folder, name)));

/** The `.git` folder that a path is in, or is, or else the bare repository that it is a part of. A `.git` file counts too. */
export const gitFolderOf = (path: string): string | undefined =>
  path.match(/^.*?\/\.git(?=\/|$)/s)?.[0] ??
  [...path.matchAll(gitsOwnName)].map(({ index }) => path.slice(0, index)).find(isGitFolder);

/** A file that git names by its content, and never changes. */
export const isGitObject = (path: string): boolean =>
  /\/objects\/(([\da-f]{2}\/){1,2}[\da-f]{38,64}|pack\/[\w-]+-[\da-f]{40,64}\.\w+)$/.test(path);

// A name that is not UTF-8 is kept with each high byte as a private-use character.
const byteBase = 0x10fe00;
const escapedByte = /([\u{10fe80}-\u{10feff}])/u;

/** A path as the file system takes it. */
export function onDisk(path: string): string | Buffer {
  if (!path.includes("\udbff")) return path;
  const parts = path.split(escapedByte);
  return Buffer.concat(
    parts.map((part, at) => (at % 2 ? Buffer.of((part.codePointAt(0) ?? 0) - byteBase) : Buffer.from(part))),
  );
}

const nameFrom = (bytes: Buffer): string =>
  Buffer.from(bytes.toString()).equals(bytes)
    ? bytes.toString()
    : String.fromCodePoint(...[...bytes].map((byte) => (byte < 0x80 ? byte : byteBase + byte)));

export function namesIn(folder: string): string[] {
  const names = readdirSync(onDisk(folder));
  return names.some((name) => name.includes("\uFFFD")) ? readdirSync(onDisk(folder), "buffer").map(nameFrom) : names;
}

export const linkTarget = (path: string): string => nameFrom(readlinkSync(onDisk(path), "buffer"));

/** What stands at a path, with no link followed. Throws if that cannot be told. */
export function statsAt(path: string): Stats | undefined {
  try {
    return lstatSync(onDisk(path), { throwIfNoEntry: false });
  } catch (error) {
    if (["ENOTDIR", "ELOOP", "ENAMETOOLONG"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

/** Whether a folder is there under exactly this path: not through a link, and not by another letter case. */
export function isRealFolder(folder: string): boolean {
  try {
    const real = realpathSync.native(onDisk(folder), "buffer");
    return isWindows ? slashed(real.toString()) === folder : real.equals(Buffer.from(onDisk(folder)));
  } catch (error) {
    return ["EACCES", "EPERM"].includes(codeOf(error) ?? "");
  }
}

/** The timeline's name for the entry at a path. If that is a link, the link is meant. */
export const entryPath = (path: string): string => realPath(path, { keepLink: true });
