import { createHash } from "node:crypto";
import { lstatSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { attempt } from "../errors.ts";

/** A file as git would list it, such as `100644 e69de29b…`. Empty for one that is gone. */
export type TreeEntry = string;

/** What a file held, and the stamp under which it need not be read again. */
export type StampedEntry = [entry: TreeEntry, stamp: string];

export type Algorithm = "sha1" | "sha256";

/** A larger file is known by its size and its time. */
const maxHashedBytes = 16 * 2 ** 20;

/** File times are coarse, so a file this young can change again and keep its stamp. */
const settledMs = 2000;

export const objectId = (algorithm: Algorithm, type: "blob" | "tree", content: Buffer): string =>
  createHash(algorithm).update(`${type} ${content.length}\0`).update(content).digest("hex");

export const linkStatOf = (path: string): Stats | undefined =>
  attempt(() => lstatSync(path, { throwIfNoEntry: false }));

/** Reads a file or a link, unless `known` still describes it. Anything else counts as gone, as it does for git. */
export function hashFile(path: string, algorithm: Algorithm, known?: StampedEntry): StampedEntry {
  const stats = linkStatOf(path);
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return ["", ""];
  const stamp = `${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}`;
  if (known?.[1] === stamp) return known;
  const link = stats.isSymbolicLink();
  const content =
    stats.size > maxHashedBytes ? undefined : attempt(() => (link ? readlinkSync(path, "buffer") : readFileSync(path)));
  const mode = link ? "120000" : stats.mode & 0o100 ? "100755" : "100644";
  const id = objectId(algorithm, "blob", content ?? Buffer.from(stamp));
  return [`${mode} ${id}`, Date.now() - stats.ctimeMs > settledMs ? stamp : ""];
}
