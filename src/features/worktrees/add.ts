import { cp } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { git, userGit } from "../../lib/git/git.ts";
import { failureOf, runScript } from "../../lib/process/script.ts";
import type { Workspace } from "../../sdk/feature.ts";

/** Who makes or removes a worktree, and how they hear of a step that failed without stopping that. */
export type Maker = Pick<Workspace, "config" | "project" | "env"> & {
  signal?: AbortSignal;
  warn(text: string): unknown;
};

export async function runAll(step: "setup" | "cleanup", folder: string, maker: Maker): Promise<unknown> {
  const { config, project, signal, warn } = maker;
  const env = { ...maker.env, TENTERHOOK_MAIN: project.key };
  let timeoutMs = config.worktrees?.timeout ?? 600_000;
  for (const line of config.worktrees?.[step] ?? []) {
    const result = await runScript(line, [], { cwd: folder, env, signal, timeoutMs });
    const failure = failureOf(result, 1000);
    if (failure) return warn(`the ${step} of ${folder} stopped, as \`${line}\` ${failure}`);
    timeoutMs -= result.ms;
  }
}

/** The host copies the ignored files that `.worktreeinclude` names, but not into a worktree that a hook made. */
async function copyIncluded(main: string, folder: string, { env, signal }: Maker): Promise<void> {
  if (!statOf(join(main, ".worktreeinclude"))) return;
  const options = { cwd: main, env, signal };
  const named = await git(["ls-files", "-z", "--others", "--ignored", "--exclude-from=.worktreeinclude"], options);
  const ignored = await git(["check-ignore", "-z", "--stdin"], { ...options, stdin: named, accept: [1] });
  for (const path of ignored.split("\0").filter((name) => name && !name.endsWith("/"))) {
    await cp(join(main, path), join(folder, path), { force: false, verbatimSymlinks: true });
  }
}

export const hasRef = async (ref: string, { project, env, signal }: Maker): Promise<boolean> =>
  Boolean(await git(["rev-parse", "--verify", "--quiet", ref], { cwd: project.root, env, signal, accept: [1] }));

/** Adds a worktree, copies what `.worktreeinclude` names into it, and runs the config's `setup` there. */
export async function addWorktree(folder: string, branch: string, base: string, maker: Maker): Promise<void> {
  const { project, env, signal, warn } = maker;
  const options = { cwd: project.root, env, signal };
  // A branch that outlived its worktree holds commits, and goes on from them.
  const exists = await hasRef(`refs/heads/${branch}`, maker);
  // Git remembers a worktree whose folder was deleted by hand.
  await userGit(["worktree", "remove", folder], options).catch(() => {});
  await userGit(
    ["worktree", "add", ...(exists ? [folder, branch] : ["--no-track", "-b", branch, folder, base])],
    options,
  );
  await copyIncluded(project.key, folder, maker).catch((error: unknown) =>
    warn(`.worktreeinclude was not followed for ${folder}: ${messageOf(error)}`),
  );
  await runAll("setup", folder, maker);
}
