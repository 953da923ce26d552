import { join, resolve } from "node:path";
import { statOf } from "../lib/fs/files.ts";
import { realPath } from "../lib/fs/real-path.ts";
import { ancestors, findRepo, type Repo } from "../lib/git/repo.ts";
import { isAbsolutePath, resolvePath, slashed } from "../lib/paths.ts";

export interface Project {
  /** The top of the worktree; outside git, the nearest folder with a `.tenterhook`, or else the folder itself. */
  root: string;
  repo?: Repo;
  /** The same for every worktree of a repository: the top of its main checkout. */
  key: string;
}

export function findProject(cwd: string): Project {
  const folder = realPath(isAbsolutePath(cwd) ? resolvePath(cwd, ".") : resolve(cwd));
  const repo = findRepo(folder);
  if (repo) return { root: repo.root, repo, key: slashed(repo.mainRoot) };
  const root = ancestors(folder).find((candidate) => statOf(join(candidate, ".tenterhook"))) ?? folder;
  return { root, key: root };
}

/** A path under `.tenterhook`. A worktree lacks what is not committed, and then uses the main checkout's. */
export function projectFile({ root, key }: Project, name: string): string {
  const own = join(root, ".tenterhook", name);
  if (root === key || statOf(own)) return own;
  const shared = join(key, ".tenterhook", name);
  return statOf(shared) ? shared : own;
}
