import type { Env } from "../../lib/dirs.ts";
import { stampOf } from "../../lib/fs/files.ts";
import { git } from "../../lib/git/git.ts";
import type { Repo } from "../../lib/git/repo.ts";
import { pathWithin } from "../../lib/paths.ts";
import { residentCache } from "../../lib/resident.ts";
import { isTestPath } from "../../lib/secrets/paths.ts";

/** Two searches must fit in the deadline of a filter. */
const timeoutMs = 8000;
const maxValues = 2000;
/** Wider than `isTestPath`, which has the last word. They only spare git the other files. */
const pathspecs = ["test", "spec", "e2e", "fixture", "mock", "snapshot", "cassette"].map((word) => `:(icase)*${word}*`);

const answers = residentCache<Map<string, boolean>>("secrets.made-up", 50);

/** Undefined if git cannot say in time. */
async function grepTests(values: string[], paths: string[], cwd: string, env: Env): Promise<string[] | undefined> {
  if (!values.length || !paths.length) return [];
  const args = ["grep", "-zIoF", "--no-color", "--no-line-number", "--no-column", "-f", "-", "HEAD", "--", ...paths];
  // On stdin, since any process can read another's arguments.
  const found = await git(args, { cwd, env, stdin: values.join("\n"), accept: [1], timeoutMs }).catch(() => undefined);
  if (found === undefined) return undefined;
  return [...found.matchAll(/^HEAD:([^\0]*)\0(.*)$/gm)].flatMap(([, path = "", value = ""]) =>
    isTestPath(path) ? value : [],
  );
}

/** Those of these values that a test in the repository's HEAD holds. `likely` files are searched first, which is quick. */
export async function inCommittedTests(
  values: readonly string[],
  likely: readonly string[],
  repo: Repo,
  env: Env,
): Promise<Set<string>> {
  const known = answers(repo.root, stampOf(`${repo.gitDir}/logs/HEAD`), () => new Map());
  if (known.size > 10 * maxValues) known.clear();
  const unproven = [...new Set(values)].filter((value) => !known.get(value)).slice(0, maxValues);
  const named = likely
    .map((path) => pathWithin(repo.root, path) ?? "")
    .filter(isTestPath)
    .slice(0, 50)
    .map((path) => `:(literal)${path}`);
  for (const value of (await grepTests(unproven, named, repo.root, env)) ?? []) known.set(value, true);
  const open = unproven.filter((value) => !known.has(value));
  const found = await grepTests(open, pathspecs, repo.root, env);
  // Without an answer the values are masked this time, and asked about again.
  if (found) for (const value of open) known.set(value, found.includes(value));
  return new Set(values.filter((value) => known.get(value)));
}
