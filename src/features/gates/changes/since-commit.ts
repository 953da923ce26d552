import { lstatSync } from "node:fs";
import { readFile, readlink } from "node:fs/promises";
import { join } from "node:path";
import { attempt } from "../../../lib/errors.ts";
import { blobReader } from "../../../lib/git/blobs.ts";
import { git } from "../../../lib/git/git.ts";
import { lazy } from "../../../lib/memo.ts";
import { gitIn, type Site } from "../gates.ts";
import type { Change, FileVersion } from "./change.ts";

function inGit(read: (id: string) => Promise<Buffer>, mode: string, id: string): FileVersion | undefined {
  if (!/^1[02]0/.test(mode)) return undefined;
  return { id, mode: mode === "120000" ? undefined : Number.parseInt(mode.slice(3), 8), read: lazy(() => read(id)) };
}

function onDisk({ project }: Site, path: string): FileVersion | undefined {
  const file = join(project.root, path);
  const stats = attempt(() => lstatSync(file));
  if (!stats || stats.isDirectory()) return undefined;
  const id = `${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}`;
  if (stats.isSymbolicLink()) return { id, read: () => readlink(file, "buffer") };
  return { id, mode: stats.mode & 0o777, read: async () => (stats.size < 2 ** 26 ? readFile(file) : undefined) };
}

/** The commit that a name stands for, if there is one. */
export const commitOf = async (site: Site, name: string): Promise<string | undefined> =>
  (
    await git(["rev-parse", "--quiet", "--verify", "--end-of-options", `${name}^{commit}`], {
      ...gitIn(site),
      accept: [1],
    })
  ).trim() || undefined;

export const mergeBase = async (site: Site, one: string, other: string): Promise<string | undefined> =>
  (await git(["merge-base", one, other], { ...gitIn(site), accept: [1, 128] })).trim() || undefined;

/**
 * What differs between a commit and another, or the worktree. It is for work that the timeline has not seen: a branch
 * in CI, or a session whose start was missed. With no `base`, every file is new.
 */
export async function changesSinceCommit(site: Site, base: string | undefined, tip?: string): Promise<Change[]> {
  const options = gitIn(site);
  const from = base || (await git(["hash-object", "-t", "tree", "--stdin"], options)).trim();
  const raw = await git(
    ["diff", "--raw", "-z", "--no-abbrev", "--no-renames", from, ...(tip ? [tip] : []), "--"],
    options,
  );
  const lines = [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)];
  const ids = lines.flatMap((line) => line.slice(3, tip ? 5 : 4));
  const read = blobReader(ids, options);
  const changes = new Map<string, Change>();
  for (const [, oldMode = "", mode = "", oldId = "", id = "", path = ""] of lines)
    changes.set(path, {
      path,
      before: inGit(read, oldMode, oldId),
      after: tip ? inGit(read, mode, id) : onDisk(site, path),
    });
  const untracked = tip ? "" : await git(["ls-files", "-z", "--others", "--exclude-standard"], options);
  for (const path of untracked.split("\0").filter((path) => path && !path.endsWith("/") && !changes.has(path)))
    changes.set(path, { path, after: onDisk(site, path) });
  return [...changes.values()];
}
