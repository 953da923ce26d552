import type { Env } from "../dirs.ts";
import { Failure } from "../errors.ts";
import { stampOf } from "../fs/files.ts";
import { resolvePath } from "../paths.ts";
import { type RunOptions, run } from "../process/run.ts";
import { failureOf } from "../process/script.ts";
import { residentCache } from "../resident.ts";
import { maskSecrets } from "../secrets/mask.ts";
import { shortened } from "../text/text.ts";
import { findRepo } from "./repo.ts";

export interface GitOptions extends RunOptions {
  /** Git's own variables for this call, such as GIT_INDEX_FILE. Those that point the session elsewhere are dropped. */
  gitEnv?: Env;
  /** Exit codes besides 0 that are an answer, not a failure. */
  accept?: number[];
}

const otherRepository = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE)$/;
const otherConfig = /^GIT_(EXTERNAL_DIFF|CONFIG_(COUNT|PARAMETERS))$/;

const without = (env: Env, names: RegExp): Env =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));

/** The first with `config --show-scope`, without which a repository's filters cannot be told from the user's. */
export const oldestGit = "2.26";
const usageError = 129;

const knownFilters = residentCache<Promise<string[]>>("git.filters");

/** A repository's config can name programs as filters, and git runs them to compare files. */
function repositoryFilters({ cwd, env }: RunOptions): Promise<string[]> | string[] {
  const repo = findRepo(cwd);
  if (!repo) return [];
  const stamp = [`${repo.commonDir}/config`, `${repo.gitDir}/config.worktree`].map(stampOf).join() + env.PATH;
  return knownFilters(repo.gitDir, stamp, async () => {
    const query = ["git", "config", "-z", "--show-scope", "--name-only", "--get-regexp", "^filter\\."];
    const { stdout, code } = await run(query, { cwd, env, timeoutMs: 10_000 });
    if (code === usageError) throw new Failure(`Tenterhook needs git ${oldestGit} or later. Upgrade git.`);
    return [...stdout.matchAll(/(?:^|\0)(?:local|worktree)\0filter\.([^\0]+)\.\w+(?=\0)/g)].map(
      ([, name]) => name ?? "",
    );
  });
}

/** Runs git for our own questions: it takes no optional lock and runs none of the repository's programs. Returns stdout. */
export async function git(args: readonly string[], options: GitOptions): Promise<string> {
  const inherited = without(without(options.env, otherRepository), otherConfig);
  const base = { ...inherited, PATH: options.env.PATH || "/usr/local/bin:/usr/bin:/bin" };
  const filters = await repositoryFilters({ cwd: options.cwd, env: base });
  const overrides = [
    // An old git takes any other value for a program to run.
    ["core.fsmonitor", ""],
    ["core.hooksPath", "/dev/null"],
    // Git for Windows would refuse a path of over 260 characters, as those in a scratch copy soon are.
    ["core.longpaths", "true"],
    ["log.showSignature", "false"],
    ["protocol.allow", "never"],
    ...filters.flatMap((name) => [
      ...["clean", "smudge", "process"].map((step) => [`filter.${name}.${step}`, ""]),
      [`filter.${name}.required`, "false"],
    ]),
  ];
  // Git ignores GIT_CONFIG_COUNT before 2.31, so these go by `-c`, which ends a key at its first `=`.
  if (filters.some((name) => name.includes("=")))
    throw new Failure(`git was not run in ${options.cwd}: its config has a filter with "=" in its name.`);
  const command = ["git", ...overrides.flatMap((pair) => ["-c", pair.join("=")]), ...args];
  const env = { ...base, GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0", ...options.gitEnv };
  const result = await run(command, { timeoutMs: 30_000, maxBytes: 2 ** 28, ...options, env });
  const answered = result.code === 0 || (result.code !== null && options.accept?.includes(result.code));
  if (answered && !result.truncated) return result.stdout;
  const cause = result.error ?? (result.timedOut ? "it timed out" : result.stderr.trim() || "it gave no usable answer");
  throw new Failure(`git ${args[0]} failed in ${options.cwd}: ${cause}`);
}

/** Runs git as the user would, with their hooks, filters and signing. `settings` are `-c` options. Returns stdout. */
export async function userGit(
  args: readonly string[],
  { settings = [], gitEnv, ...options }: Omit<GitOptions, "accept"> & { settings?: string[] },
): Promise<string> {
  const command = ["git", ...settings.flatMap((setting) => ["-c", setting]), ...args];
  const env = { ...without(options.env, otherRepository), ...gitEnv };
  const result = await run(command, { maxBytes: 2 ** 28, ...options, env });
  const failure = failureOf(result, 50_000);
  if (!failure) return result.stdout;
  const name = args.slice(0, args[0] === "worktree" ? 2 : 1).join(" ");
  throw new Failure(`git ${name} ${shortened(await maskSecrets(failure), 500)}`);
}

/** The absolute paths of a worktree's files that differ from its commit, or are new and not ignored. */
export async function uncommittedIn({ cwd, env, signal }: RunOptions): Promise<string[]> {
  const status = await git(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"], {
    cwd,
    env,
    signal,
  });
  return status.split("\0").flatMap((line) => (line ? resolvePath(cwd, line.slice(3)) : []));
}
