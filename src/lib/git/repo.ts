import { basename, dirname, join } from "node:path";
import { attempt } from "../errors.ts";
import { readText, statOf } from "../fs/files.ts";
import { realPath } from "../fs/real-path.ts";
import { joinPath, resolvePath } from "../paths.ts";
import { reftableValue } from "./reftable.ts";

export interface Repo {
  /** The top of the worktree. */
  root: string;
  gitDir: string;
  /** The git folder that all worktrees of the repository share. */
  commonDir: string;
  /** The top of the main checkout. */
  mainRoot: string;
}

const pointerIn = (file: string): string | undefined =>
  attempt(() => readText(file))
    ?.replace(/^gitdir:/, "")
    .trim();

function repoAt(root: string): Repo | undefined {
  const dotGit = joinPath(root, ".git");
  const stats = statOf(dotGit);
  if (!stats) return undefined;
  if (stats.isDirectory()) return { root, gitDir: dotGit, commonDir: dotGit, mainRoot: root };
  const gitDir = resolvePath(root, pointerIn(dotGit) ?? ".git");
  // A `.git` file can name any repository. Only one that points back has this folder as a worktree, and shares its trust.
  const back = pointerIn(join(gitDir, "gitdir"));
  if (!back || realPath(resolvePath(gitDir, back)) !== dotGit) {
    return { root, gitDir, commonDir: gitDir, mainRoot: root };
  }
  const commonDir = dirname(dirname(realPath(gitDir)));
  return { root, gitDir, commonDir, mainRoot: basename(commonDir) === ".git" ? dirname(commonDir) : commonDir };
}

/** A folder and those above it, nearest first. */
export function ancestors(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...ancestors(parent)];
}

/** The worktree that holds `folder`, which must be free of symlinks. Starts no process. */
export function findRepo(folder: string): Repo | undefined {
  for (const candidate of ancestors(folder)) {
    const repo = repoAt(candidate);
    if (repo) return repo;
  }
  return undefined;
}

/** Undefined on a detached HEAD. Starts no process. */
export function branchOf({ gitDir }: Repo): string | undefined {
  const head = pointerIn(join(gitDir, "HEAD"));
  // With a reftable, the file is only there to stop an old git.
  const target = head === "ref: refs/heads/.invalid" ? reftableValue(gitDir, "HEAD") : head;
  return target?.match(/^ref: refs\/heads\/(.+)/)?.[1];
}

/** Whether a ref such as `refs/stash` exists. Starts no process. */
export const hasRef = ({ commonDir }: Repo, ref: string): boolean =>
  Boolean(
    statOf(join(commonDir, ref))?.isFile() ||
      attempt(() => readText(join(commonDir, "packed-refs")))?.includes(` ${ref}\n`) ||
      reftableValue(commonDir, ref),
  );
