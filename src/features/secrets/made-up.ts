import type { Env } from "../../lib/dirs.ts";
import { stampOf } from "../../lib/fs/files.ts";
import { git } from "../../lib/git/git.ts";
import type { Repo } from "../../lib/git/repo.ts";
import { residentCache } from "../../lib/resident.ts";
import { isTestPath } from "../../lib/secrets/paths.ts";

const timeoutMs = 2000;
const maxValues = 2000;
/** Wider than `isTestPath`, which has the last word. They only spare git the other files. */
const pathspecs = ["test", "spec", "e2e", "fixture", "mock", "snapshot", "cassette"].map((word) => `:(icase)*${word}*`);

const answers = residentCache<Map<string, boolean>>("secrets.made-up", 50);

/** Those of these values that a test in the repository's HEAD holds. If git cannot say in time, none is. */
export async function inCommittedTests(values: readonly string[], repo: Repo, env: Env): Promise<Set<string>> {
  const known = answers(repo.root, stampOf(`${repo.gitDir}/logs/HEAD`), () => new Map());
  if (known.size > 10 * maxValues) known.clear();
  const open = [...new Set(values)].filter((value) => !known.has(value) && !/[\r\n]/.test(value)).slice(0, maxValues);
  if (open.length) {
    // On stdin, since any process can read another's arguments.
    const options = { cwd: repo.root, env, stdin: open.join("\n"), accept: [1], timeoutMs };
    const args = [
      "grep",
      "-zIoF",
      "--no-color",
      "--no-line-number",
      "--no-column",
      "-f",
      "-",
      "HEAD",
      "--",
      ...pathspecs,
    ];
    const found = await git(args, options).catch(() => "");
    for (const value of open) known.set(value, false);
    for (const [, path = "", value = ""] of found.matchAll(/^HEAD:([^\0]*)\0(.*)$/gm))
      if (isTestPath(path)) known.set(value, true);
  }
  return new Set(values.filter((value) => known.get(value)));
}
