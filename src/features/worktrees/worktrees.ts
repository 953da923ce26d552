import { realpathSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { findProject } from "../../config/project.ts";
import { type Answer, worktree } from "../../contract/answers.ts";
import type { State } from "../../contract/state.ts";
import { attempt, Failure, messageOf } from "../../lib/errors.ts";
import { git, uncommittedIn, userGit } from "../../lib/git/git.ts";
import { branchOf, findRepo } from "../../lib/git/repo.ts";
import { logFailure } from "../../lib/log.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { stateOf } from "../../store/state.ts";
import { recordDecision } from "../log/table.ts";
import { tellLater } from "../messages/api.ts";
import { contentId, isFollowed, recordStep } from "../timeline/api.ts";
import { addWorktree, hasRef, type Maker, runAll } from "./add.ts";

type Context = FeatureContext<"WorktreeCreate" | "WorktreeRemove" | "SessionEnd">;

/** As the host names them. */
const branchPrefix = "worktree-";
const subagentName = /^agent-[\da-f]{8,}$/;

/** By the folder of each of the session's subagents, what it held once it was set up. */
const subagentWorktrees = ({ dirs, session }: Context): State => stateOf(dirs, ["worktrees", session.host, session.id]);

async function fingerprintOf(cwd: string, context: Context): Promise<string> {
  const { env, signal } = context;
  const head = await git(["rev-parse", "HEAD"], { cwd, env, signal });
  // With the timeline off, a worktree is only known to be unused while git sees no change in it.
  const site = { ...context, project: findProject(cwd) };
  const content = isFollowed(site) ? (await contentId(site)).id : (await uncommittedIn({ cwd, env, signal })).join();
  return `${head.trim()} ${content}`;
}

const change = (args: string[], cwd: string, { env, signal }: Context): Promise<string> =>
  userGit(args, { cwd, env, signal });

const makerOf = (context: Context): Maker => ({ ...context, warn: (text) => tellLater(context, text) });

async function make(home: string, context: FeatureContext<"WorktreeCreate">): Promise<string> {
  const { event, project, config, root } = context;
  if (!project.repo) throw new Failure(`${root} is not in a git repository`);
  const name = event.name.replaceAll("/", "+").replace(/[^\p{L}\p{N}_.+-]|^\.|\.(?=\.|$|lock$)/gu, "-");
  if (!name) throw new Failure("it has no name");
  const folder = join(home, name);
  if (findRepo(folder)?.root === folder) return folder;

  const maker = makerOf(context);
  const base = config.worktrees?.base ?? ((await hasRef("refs/remotes/origin/HEAD", maker)) ? "origin/HEAD" : "HEAD");
  await addWorktree(folder, branchPrefix + name, base, maker);
  const recordFingerprint = async (): Promise<void> =>
    subagentWorktrees(context).set(folder, await fingerprintOf(folder, context));
  if (subagentName.test(name)) await recordFingerprint().catch(logFailure(context.dirs, "worktrees"));
  return folder;
}

/** The host hears nothing of a failure here but that it got no path. */
async function report(reason: string, context: Context): Promise<undefined> {
  const { dirs, session, root, event } = context;
  await tellLater(context, reason);
  const about = { host: session.host, session: session.id, project: root, event: event.hook_event_name };
  await recordDecision(dirs, { ...about, hook: "worktrees", verdict: "failed", reason });
}

export const create = (
  home: string,
  context: FeatureContext<"WorktreeCreate">,
): Promise<Answer<"worktree"> | undefined> =>
  make(home, context).then(worktree, (error: unknown) =>
    report(`no worktree was created: ${messageOf(error)}`, context),
  );

async function removeWorktree(folder: string, context: Context): Promise<void> {
  const { env, signal } = context;
  const repo = findRepo(folder);
  if (repo?.root !== folder || repo.mainRoot === folder) throw new Failure("it is not a linked worktree");
  const options = { cwd: folder, env, signal };
  if (!(await git(["for-each-ref", "--count=1", "--contains=HEAD"], options))) {
    throw new Failure("it has commits that are on no branch");
  }
  if (repo.mainRoot === context.project.key) await runAll("cleanup", folder, makerOf(context));

  const branch = branchOf(repo);
  const main = { ...context, project: findProject(repo.mainRoot) };
  const mustKeep = await uncommittedIn(options);
  // The config holds the branch's upstream.
  const refs = ["refs", "logs", "packed-refs", "reftable", "config"].map((name) => `${repo.commonDir}/${name}`);
  // Git removes `.git/worktrees` with its last entry, and all that a folder held goes to the step that removed the folder.
  const isLast = (await readdir(dirname(repo.gitDir))).length === 1;
  const paths = [folder, isLast ? dirname(repo.gitDir) : repo.gitDir, ...refs];
  const step = { label: `Removal of the worktree ${folder}`, paths, mustKeep };
  await recordStep(main, step, async () => {
    await change(["worktree", "remove", "--force", folder], repo.mainRoot, context);
    // Git refuses while the branch has commits that are not merged, and so it stays.
    if (branch?.startsWith(branchPrefix))
      await change(["branch", "-d", branch], repo.mainRoot, context).catch(() => {});
  });
}

export async function remove(path: string, context: Context): Promise<void> {
  const folder = attempt(() => realpathSync.native(resolve(context.cwd, path)));
  if (!folder) return;
  await removeWorktree(folder, context).catch((error: unknown) =>
    report(`the worktree ${folder} was not removed: ${messageOf(error)}`, context),
  );
}

/** The host removes a subagent's worktree in which nothing changed, but not one that a hook made. */
export async function removeUnused(home: string, context: Context): Promise<void> {
  for (const name of (await readdir(home)).filter((candidate) => subagentName.test(candidate))) {
    const folder = join(home, name);
    const fresh = await subagentWorktrees(context).get<string>(folder);
    if (fresh && fresh === (await fingerprintOf(folder, context))) await remove(folder, context);
  }
}
