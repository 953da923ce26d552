import { constants } from "node:fs";
import { chmod, copyFile, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { makePrivateDir, statOf } from "../../lib/fs/files.ts";
import { userGit } from "../../lib/git/git.ts";
import type { Tree, TreeOptions } from "../../lib/git/tree.ts";
import type { Sourced } from "./snapshots/save.ts";
import type { Entry } from "./snapshots/shelf.ts";
import { entryAt, inBatches, snapshotLimits } from "./snapshots/survey.ts";

/** The entries that fit into one snapshot, the smallest first: a data file must not crowd out the source. */
export function thoseThatFit<T extends Entry>(entries: readonly T[]): T[] {
  const sizeOf = (entry: Entry): number => (entry.kind === "file" ? entry.size : 0);
  let bytes = 0;
  return entries
    .toSorted((a, b) => sizeOf(a) - sizeOf(b))
    .slice(0, snapshotLimits.files)
    .filter((entry) => {
      bytes += sizeOf(entry);
      return bytes <= snapshotLimits.bytes;
    });
}

/** Copies what git could not give back into `folder`. A copy is named by its content, so the next turn reuses it. */
export async function keepUncommitted(tree: Tree, root: string, folder: string): Promise<Sourced[]> {
  makePrivateDir(folder);
  const found = await inBatches(tree.dirty, async ([path, content]): Promise<Sourced[]> => {
    const entry = await entryAt(root, path).catch(() => undefined);
    return entry ? [{ ...entry, from: join(folder, content.replace(" ", "-")) }] : [];
  });
  const kept = await inBatches(thoseThatFit(found.flat()), async (entry, index) => {
    const { kind, path, from = "" } = entry;
    if (kind !== "file" || statOf(from)) return [entry];
    try {
      await copyFile(join(root, path), `${from}.${index}`, constants.COPYFILE_FICLONE);
      await chmod(`${from}.${index}`, 0o600);
      await rename(`${from}.${index}`, from);
      return [entry];
    } catch {
      return [];
    }
  });
  const used = new Set(kept.flat().map(({ from }) => from));
  const stale = (await readdir(folder)).map((name) => join(folder, name)).filter((file) => !used.has(file));
  await inBatches(stale, (file) => rm(file, { force: true }));
  return kept.flat();
}

/**
 * Checks paths of a commit out into `folder`, through an index of its own. This is the user's own git, filters
 * included: without them an encrypted or large file would come back as what stands for it in the repository.
 */
export async function checkOut(
  commit: string,
  paths: readonly string[],
  folder: string,
  options: TreeOptions,
): Promise<Sourced[]> {
  const files = join(folder, "files");
  makePrivateDir(files);
  const settings = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
  ];
  const git = (args: string[], stdin?: string): Promise<string> =>
    userGit(args, { ...options, settings, stdin, gitEnv: { GIT_INDEX_FILE: join(folder, "index") } });
  if (commit && paths.length) {
    await git(["read-tree", commit]);
    const committed = new Set((await git(["ls-files", "-z"])).split("\0"));
    const wanted = paths.filter((path) => committed.has(path));
    await git(["checkout-index", `--prefix=${files}/`, "-z", "--stdin"], wanted.map((path) => `${path}\0`).join(""));
  }
  return inBatches(paths, async (path) => ({ ...(await entryAt(files, path)), from: join(files, path) }));
}
