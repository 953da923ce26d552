import { git } from "../../../lib/git/git.ts";
import { findRepo } from "../../../lib/git/repo.ts";
import { childOf, isGitFolder, statsAt } from "../paths.ts";
import type { Site } from "../site.ts";

/** The tags of `ls-files -v` for skip-worktree and assume-unchanged files, and the mode of a submodule. */
const unchecked = /(?<=^|\0)(?:[Sa-z] \d+|\S 160000) [^\t]+\t([^\0]+)/g;

/**
 * The files and folders that git may not be able to bring back: `.git`, what is changed, untracked or ignored, and what
 * git does not check for changes. Undefined if git cannot say.
 */
export async function beyondGit(root: string, site: Pick<Site, "env" | "signal">): Promise<string[] | undefined> {
  if (isGitFolder(root)) return [root];
  if (findRepo(root)?.root !== root) return undefined;
  const list = (...args: string[]): Promise<string | undefined> =>
    git(["ls-files", "-z", ...args], { cwd: root, env: site.env, signal: site.signal }).catch(() => undefined);
  const [changed, index] = await Promise.all([list("--modified", "--others", "--directory"), list("-v", "--stage")]);
  if (changed === undefined || index === undefined) return undefined;
  const paths = changed.split("\0").flatMap((path) => (path ? childOf(root, path.replace(/\/$/, "")) : []));
  for (const [, name = ""] of index.matchAll(unchecked)) {
    const path = childOf(root, name);
    const stats = statsAt(path);
    const inner = stats?.isDirectory() ? await beyondGit(path, site) : undefined;
    if (stats) for (const each of inner ?? [path]) paths.push(each);
  }
  return [...paths, childOf(root, ".git")];
}
