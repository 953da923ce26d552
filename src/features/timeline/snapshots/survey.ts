import { lstat, readdir, readlink, realpath } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { codeOf, Failure } from "../../../lib/errors.ts";
import { byPath, type Entry } from "./shelf.ts";

/** Of one snapshot. */
export const snapshotLimits = { bytes: 256 * 2 ** 20, files: 10_000 };

/** What stands at a path now. Sockets, pipes and devices hold no work, and count as absent. */
export async function entryAt(root: string, path: string): Promise<Entry> {
  const file = resolve(root, path);
  const stats = await lstat(file).catch((error: unknown) => {
    if (!["ENOENT", "ENOTDIR"].includes(codeOf(error) ?? "")) throw error;
    if (path.includes("\uFFFD")) throw new Failure(`the name of ${path} is not UTF-8`);
  });
  if (stats?.isSymbolicLink()) return { path, kind: "link", target: await readlink(file) };
  if (stats?.isFile()) return { path, kind: "file", mode: stats.mode & 0o7777, size: stats.size };
  return stats?.isDirectory() ? { path, kind: "folder", mode: stats.mode & 0o7777 } : { path, kind: "absent" };
}

/** A few at a time: all at once would fill the thread pool that every session's file work shares. */
export async function inBatches<T, R>(items: readonly T[], work: (item: T, index: number) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let start = 0; start < items.length; start += 32) {
    results.push(...(await Promise.all(items.slice(start, start + 32).map((item, at) => work(item, start + at)))));
  }
  return results;
}

/** The entries at and under `paths`, by path. Throws as soon as they pass a limit. */
export async function survey(root: string, paths: readonly string[]): Promise<Entry[]> {
  const found = new Map<string, Entry>();
  let bytes = 0;
  let files = 0;
  const visit = async (path: string): Promise<string[]> => {
    const entry = await entryAt(root, path);
    if (found.has(path)) return [];
    found.set(path, entry);
    if (entry.kind === "folder") return (await readdir(resolve(root, path))).map((name) => join(path, name));
    if (entry.kind === "file") bytes += entry.size;
    if (entry.kind !== "absent") files++;
    if (bytes > snapshotLimits.bytes) throw new Failure("it is over the limit of 256 MiB for a snapshot");
    if (files > snapshotLimits.files) throw new Failure("it is over the limit of 10,000 files for a snapshot");
    return [];
  };
  // A link is saved as a link, but the folders above it are followed, as the system does.
  let level = await inBatches(paths, async (path) => {
    const file = resolve(root, path);
    const parent = await realpath(dirname(file)).catch(() => dirname(file));
    return relative(root, join(parent, basename(file))) || ".";
  });
  while (level.length) level = (await inBatches(level, visit)).flat();
  return [...found.values()].sort(byPath);
}
