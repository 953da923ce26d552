import { join } from "node:path";
import { findProject } from "../config/project.ts";
import { addWorktree, runAll } from "../features/worktrees/add.ts";
import { Failure } from "../lib/errors.ts";
import { makePrivateDir, statOf, writeAtomic } from "../lib/fs/files.ts";
import { git, userGit } from "../lib/git/git.ts";
import { joinPath, pathWithin } from "../lib/paths.ts";
import { openWorkspace } from "../runtime/workspace.ts";
import type { Workspace } from "../sdk/feature.ts";
import type { Driver } from "./drive.ts";
import { isAbandoned, type RunRecord, unfinishedRuns } from "./record.ts";

/** Empty outside git, and before the first commit. */
export async function commitOf(name: string, { project, env }: Pick<Workspace, "project" | "env">): Promise<string> {
  if (!project.repo) return "";
  return (
    await git(["rev-parse", "--verify", "--quiet", `${name}^{commit}`], { cwd: project.root, env, accept: [1] })
  ).trim();
}

/** Another run that works in this checkout, or is parked and will. */
export const neighbourIn = ({ dirs, project }: Workspace): RunRecord | undefined =>
  unfinishedRuns(dirs).find(
    ({ id, cwd, worktree, parkedOn }) =>
      (worktree?.folder ?? findProject(cwd).root) === project.root && (parkedOn || !isAbandoned(dirs, id)),
  );

/** Where a run in a worktree of its own works. That lies inside the main checkout, whose dependencies it then finds. */
export async function planWorktree(
  id: string,
  workspace: Workspace,
): Promise<Pick<RunRecord, "cwd" | "worktree" | "head">> {
  const { project, config, cwd } = workspace;
  const base = config.worktrees?.base ?? "HEAD";
  const head = await commitOf(base, workspace);
  if (!head)
    throw new Failure(
      `A worktree starts from a commit, and ${project.root} has no ${project.repo ? base : "git repository"}.`,
    );
  const folder = joinPath(project.key, ".claude/worktrees", `run-${id}`);
  const worktree = { folder, branch: `run-${id}`, from: project.root };
  return { head, worktree, cwd: joinPath(folder, pathWithin(project.root, cwd) ?? "") };
}

/** Makes the run's worktree, if it has one that is not there. */
export async function ensureWorktree({ worktree, head, cwd }: RunRecord, { env, signal, say }: Driver): Promise<void> {
  if (!worktree || statOf(join(worktree.folder, ".git"))) return;
  const { folder, branch, from } = worktree;
  // Or the main checkout would list it as untracked, and `git add -A` there would add it.
  const ignore = join(folder, "../.gitignore");
  if (!statOf(ignore)) writeAtomic(ignore, "*\n", { mode: 0o644 });
  const warn = (text: string): void => say(`Tenterhook: ${text}`);
  await addWorktree(folder, branch, head || "HEAD", { ...(await openWorkspace(from, env)), signal, warn });
  makePrivateDir(cwd);
}

/** Removes a worktree that nothing was done in, with its branch. Resolves to whether it did. */
export async function removeUnusedWorktree(
  { worktree, head }: RunRecord,
  workspace: Workspace,
  say: Driver["say"],
): Promise<boolean> {
  const { env } = workspace;
  if (!worktree || (await commitOf("HEAD", workspace)) !== head) return false;
  const { folder, branch, from } = worktree;
  if (await git(["status", "--porcelain"], { cwd: folder, env })) return false;
  await runAll("cleanup", folder, { ...workspace, warn: (text) => say(`Tenterhook: ${text}`) });
  await userGit(["worktree", "remove", folder], { cwd: from, env });
  await userGit(["update-ref", "-d", `refs/heads/${branch}`, head ?? ""], { cwd: from, env }).catch(() => {});
  return true;
}
