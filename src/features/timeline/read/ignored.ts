import { dirname } from "node:path";
import { realPath } from "../../../lib/fs/real-path.ts";
import { git } from "../../../lib/git/git.ts";
import { within } from "../../../lib/paths.ts";
import { pathFrom } from "../paths.ts";
import type { Site } from "../site.ts";
import { beside, momentOf, openStore } from "../store/database.ts";
import { byRepository } from "./committed.ts";

async function ignoredIn(cwd: string, paths: readonly string[], { env, signal }: Site): Promise<string[]> {
  const options = { cwd, env, signal, gitEnv: { GIT_FLUSH: "0" } };
  const folders = new Map([...new Set(paths.map((path) => dirname(path)))].map((folder) => [folder, realPath(folder)]));
  // Git gives up at a path that now leads through a link.
  const asked = new Map(
    paths
      .filter((path) => folders.get(dirname(path)) === dirname(path))
      .map((path) => [`./${pathFrom(cwd, path)}`, path]),
  );
  // With the index, git would search it once for each path.
  const stdin = [...asked.keys()].map((name) => `${name}\0`).join("");
  const matched = await git(["check-ignore", "--no-index", "-z", "--stdin"], { ...options, stdin, accept: [1] });
  if (!matched) return [];
  const tracked = new Set(
    (await git(["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"], options)).split("\0"),
  );
  return matched.split("\0").flatMap((name) => (tracked.has(name.slice(2)) ? [] : (asked.get(name) ?? [])));
}

/** One stop asks about the same few files many times. Git's rules are files that the log follows, but for the user's own. */
const answersOf = beside(() => ({ moment: -1, at: 0, ignored: new Map<string, boolean>() }));
const [answersLastMs, maxAnswers] = [3000, 5000];

async function ignoredLately(cwd: string, paths: readonly string[], site: Site): Promise<string[]> {
  if (paths.length > maxAnswers) return ignoredIn(cwd, paths, site);
  const store = openStore(site.dirs);
  const [answers, moment] = [answersOf(store), momentOf(store)];
  if (answers.moment !== moment || performance.now() - answers.at > answersLastMs || answers.ignored.size > maxAnswers)
    Object.assign(answers, { moment, at: performance.now(), ignored: new Map() });
  const { ignored } = answers;
  const unknown = paths.filter((path) => !ignored.has(path));
  const found = new Set(unknown.length ? await ignoredIn(cwd, unknown, site) : []);
  for (const path of unknown) ignored.set(path, found.has(path));
  return paths.filter((path) => ignored.get(path));
}

/** Those of the paths under `root` that git ignores, in their own repository or with the inner repository that holds them. */
export async function ignoredAmong(site: Site, root: string, paths: readonly string[]): Promise<Set<string>> {
  const ignored = new Set<string>();
  const groups = [...byRepository(paths)].filter(([top]) => within(root, top));
  const inner = groups.map(([top]) => top).filter((top) => top !== root);
  const ignoredRepos = inner.length ? await ignoredAmong(site, root, inner) : new Set();
  for (const [top, group] of groups) {
    // Where git gives no answer, every file counts.
    const found = ignoredRepos.has(top) ? group.paths : await ignoredLately(top, group.paths, site).catch(() => []);
    site.signal?.throwIfAborted();
    for (const path of found) ignored.add(path);
  }
  return ignored;
}
