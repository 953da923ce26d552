import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Env } from "../dirs.ts";
import { Failure } from "../errors.ts";
import { eachInSlices } from "../slices.ts";
import { type Algorithm, hashFile, type StampedEntry, type TreeEntry } from "./blobs.ts";
import { git } from "./git.ts";
import { findRepo } from "./repo.ts";
import { entriesAt, isFolder, treeIdOf } from "./tree-id.ts";

/** What a worktree holds, ignored files aside. Plain JSON, with no file content in it. */
export interface Tree {
  /** The same for the same content, committed or not: the id that git would give to it as a tree. */
  id: string;
  /** The commit checked out. Empty before the first one, and outside git. */
  head: string;
  /** The files that may differ from that commit, by path from the top. */
  dirty: [path: string, ...StampedEntry][];
}

export interface TreeOptions {
  /** The top of the worktree, or of a project outside git. */
  cwd: string;
  env: Env;
  signal?: AbortSignal;
}

const maxDirtyFiles = 100_000;

/** Outside git, nothing says what is ignored. */
const generated =
  /^(\.(git|hg|svn|jj|venv|tox|cache|next|gradle|\w+_cache|DS_Store)|node_modules|__pycache__|venv|target|coverage)$/;

function refuseTooMany(paths: { length: number }, cwd: string): void {
  if (paths.length > maxDirtyFiles) throw new Failure(`${cwd} holds over 100,000 files that are not committed.`);
}

async function walk({ cwd, signal }: TreeOptions): Promise<string[]> {
  const files: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    signal?.throwIfAborted();
    for (const item of await readdir(join(cwd, folder), { withFileTypes: true }).catch(() => [])) {
      if (generated.test(item.name)) continue;
      if (item.isDirectory()) folders.push(`${folder}${item.name}/`);
      else files.push(folder + item.name);
    }
    refuseTooMany({ length: files.length + folders.length }, cwd);
  }
  return files;
}

/** Paths that end in a slash are repositories inside this one. */
async function status(options: TreeOptions): Promise<{ head: string; paths: string[] }> {
  const flags = ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all"];
  const text = await git(["status", ...flags], options);
  const paths = text.split("\0").flatMap((line) => {
    const [, fields, path] = line.match(/^(\? |1 (?:\S+ ){7}|u (?:\S+ ){9})(.+)/s) ?? [];
    return path ? [fields?.[5] === "S" ? `${path}/` : path] : [];
  });
  refuseTooMany(paths, options.cwd);
  return { head: text.match(/^# branch\.oid (\w+)/)?.[1] ?? "", paths: [...new Set(paths)] };
}

async function innerRepository(path: string, options: TreeOptions): Promise<TreeEntry> {
  const cwd = join(options.cwd, path);
  const repo = findRepo(cwd);
  // Hosts put their worktrees inside the main checkout, and those are other sessions' work.
  if (repo?.root !== cwd || repo.commonDir === findRepo(options.cwd)?.commonDir) return "";
  const { id, head, dirty } = await readTree({ ...options, cwd });
  return `160000 ${dirty.length || !head ? id : head}`;
}

const entriesOf = ({ dirty }: Pick<Tree, "dirty">): Map<string, TreeEntry> =>
  new Map(dirty.map(([path, entry]) => [path, entry]));

/**
 * Reads a worktree without touching its index, refs or objects. Given an earlier reading of the same worktree, an
 * unchanged one costs a single `git status`.
 */
export async function readTree(options: TreeOptions, earlier?: Tree): Promise<Tree> {
  const { cwd } = options;
  const { head, paths } = findRepo(cwd) ? await status(options) : { head: "", paths: await walk(options) };
  const algorithm: Algorithm = head.length === 64 ? "sha256" : "sha1";
  const known = new Map(earlier?.dirty.map(([path, ...seen]) => [path, seen]));
  const dirty: Tree["dirty"] = [];
  await eachInSlices(paths, (path) => {
    options.signal?.throwIfAborted();
    if (!path.endsWith("/")) dirty.push([path, ...hashFile(join(cwd, path), algorithm, known.get(path))]);
  });
  for (const path of paths.filter((name) => name.endsWith("/")).map((name) => name.slice(0, -1))) {
    const entry = await innerRepository(path, options);
    if (entry) dirty.push([path, entry, ""]);
  }
  const same =
    earlier?.head === head &&
    known.size === dirty.length &&
    dirty.every(([path, entry]) => known.get(path)?.[0] === entry);
  return { id: same ? earlier.id : await treeIdOf(head, entriesOf({ dirty }), algorithm, options), head, dirty };
}

/** A commit with nothing changed. The empty string gives a tree with no files. */
export const treeAt = async (commit: string, options: TreeOptions): Promise<Tree> => ({
  id: await treeIdOf(commit, new Map(), commit.length === 64 ? "sha256" : "sha1", options),
  head: commit,
  dirty: [],
});

async function committedBetween(from: string, to: string, options: TreeOptions): Promise<string[]> {
  if (from === to) return [];
  const flags = ["-r", "-z", "--name-only"];
  const command = from && to ? ["diff-tree", ...flags, "--no-renames", from, to] : ["ls-tree", ...flags, from || to];
  return (await git(command, options)).split("\0").slice(0, -1);
}

/** The files whose content or mode differs between two readings of a worktree, whatever was committed in between. */
export async function changedFiles(before: Tree, after: Tree, options: TreeOptions): Promise<string[]> {
  if (before.id === after.id) return [];
  const committed = await committedBetween(before.head, after.head, options);
  const paths = [...new Set([...committed, ...[before, after].flatMap(({ dirty }) => dirty.map(([path]) => path))])];
  const lookUp = async (tree: Tree): Promise<(path: string) => TreeEntry> => {
    const dirty = entriesOf(tree);
    const rest = paths.filter((path) => !dirty.has(path));
    const clean = await entriesAt(tree.head, rest, options);
    return (path) => dirty.get(path) ?? (isFolder(clean.get(path)) ? "" : (clean.get(path) ?? ""));
  };
  const [was, is] = await Promise.all([lookUp(before), lookUp(after)]);
  return paths.filter((path) => was(path) !== is(path)).sort();
}
