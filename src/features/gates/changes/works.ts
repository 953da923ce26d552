import { join } from "node:path";
import { findProject } from "../../../config/project.ts";
import { attempt } from "../../../lib/errors.ts";
import { readText, statOf } from "../../../lib/fs/files.ts";
import { git } from "../../../lib/git/git.ts";
import { branchOf } from "../../../lib/git/repo.ts";
import { isFollowed, type RefMove, refMovesBy, sessionStart, worktreesOf } from "../../timeline/api.ts";
import { withLimits } from "../checks/limits.ts";
import { type Actor, gitIn, mainAgent, stateFor, whoOf } from "../gates.ts";
import { changesOf, type Ledger, loadLedger, newLedger, updateLedger, type Work } from "./ledger.ts";
import { commitOf, mergeBase } from "./since-commit.ts";

/** The first is the worktree that the actor is in. */
export type Works = [Work, ...Work[]];

/** When the session's first prompt, or its start, was seen. */
export const beganAt = (actor: Actor): Promise<number | undefined> => stateFor(mainAgent(actor)).get("began");

const firstInLog = (file: string): string | undefined => attempt(() => readText(file))?.match(/^\w+ (\w+)/)?.[1];

/** The commit that a linked worktree was created at, if that was after `time`. */
function createdAt({ project: { repo, root, key } }: Actor, time: number | undefined): string | undefined {
  if (!repo || root === key || time === undefined) return undefined;
  const born = statOf(join(repo.gitDir, "commondir"))?.mtimeMs ?? 0;
  return born >= time - 20 ? firstInLog(join(repo.gitDir, "logs/HEAD")) : undefined;
}

/** A ledger for a worktree in which the actor got no prompt. */
async function ledgerOnArrival(actor: Actor, isCurrent: boolean): Promise<Ledger> {
  const { session, project } = actor;
  const parent = session.agent && (await loadLedger(mainAgent(actor)));
  if (parent) return newLedger(actor, { commit: parent.commit, assumed: parent.assumed, installed: parent.installed });
  const began = await beganAt(actor);
  const created = createdAt(actor, began);
  const followed = isFollowed(actor) && began !== undefined;
  const seen = isCurrent ? session.pid : !created || (await sessionStart(actor, whoOf(actor))) !== undefined;
  if (!project.repo || (followed && seen)) return newLedger(actor);
  // All that is not committed, or not on the main checkout's branch, may be its work.
  const fork = project.root === project.key ? undefined : await mergeBase(actor, "HEAD", "main-worktree/HEAD");
  return newLedger(actor, { commit: created ?? fork ?? (await commitOf(actor, "HEAD")) ?? "", assumed: !created });
}

export const workIn = async (actor: Actor, isCurrent = true): Promise<Work> => ({
  actor,
  ledger: (await loadLedger(actor)) ?? (await ledgerOnArrival(actor, isCurrent)),
});

/** Where the actor's part of a branch begins: after what it has since merged in, or been rebased on. */
async function branchBase(actor: Actor, name: string, tip: string, before: string | undefined): Promise<string> {
  const log = join(actor.project.repo?.commonDir ?? "", "logs/refs/heads", name);
  let base = before ?? firstInLog(log) ?? (await mergeBase(actor, tip, "HEAD")) ?? "";
  for (const other of ["main-worktree/HEAD", "origin/HEAD", `${name}@{upstream}`]) {
    const fork = await mergeBase(actor, tip, other);
    if (fork && fork !== tip && (await mergeBase(actor, fork, base)) === base) base = fork;
  }
  return base;
}

/** The commits of a branch, to be checked in a copy. */
export async function workOnBranch(actor: Actor, name: string, tip: string, before: string | undefined): Promise<Work> {
  const there: Actor = { ...actor, branch: { name, commit: tip } };
  const known = await loadLedger(there);
  const base = known?.commit && (await mergeBase(actor, tip, known.commit)) === known.commit ? known.commit : undefined;
  const ledger = { ...(known ?? newLedger(there)), commit: base ?? (await branchBase(actor, name, tip, before)) };
  return updateLedger({ actor: there, ledger });
}

export const branchName = ({ ref }: RefMove): string | undefined => ref.match(/^refs\/heads\/(.+)/)?.[1];

export const movesOf = async (actor: Actor): Promise<RefMove[]> =>
  isFollowed(actor) ? (await refMovesBy(actor, whoOf(actor))).filter(branchName) : [];

async function worktreesOn(actor: Actor, moves: RefMove[]): Promise<string[]> {
  if (!moves.length) return [];
  const listed = await git(["worktree", "list", "--porcelain"], gitIn(actor));
  return [...listed.matchAll(/^worktree (.+)\n.*\nbranch (.+)/gm)].flatMap(([, root = "", ref]) =>
    moves.some((move) => move.ref === ref && (move.committed || !move.before)) ? root : [],
  );
}

/** Branches with commits of the actor's, less those that another check covers. */
async function branchWorks(actor: Actor, moves: RefMove[], worktrees: Work[]): Promise<Work[]> {
  const covering: string[] = [];
  const committed = moves.filter((move) => move.committed && move.after);
  for (const work of committed.length ? worktrees : []) {
    const { repo } = work.actor.project;
    const isOnOne = committed.some((move) => repo && branchName(move) === branchOf(repo));
    const head =
      (await changesOf(work)).length || (isOnOne && work.ledger.revision)
        ? await commitOf(work.actor, "HEAD")
        : undefined;
    if (head) covering.push(head);
  }
  const tips = await Promise.all(committed.map(({ ref }) => commitOf(actor, ref)));
  const works: Work[] = [];
  for (const [index, move] of committed.entries()) {
    const tip = tips[index];
    if (!tip) continue;
    const later = tips.flatMap((other, at) => (other && (other !== tip || at < index) ? other : []));
    const bases = await Promise.all([...covering, ...later].map((other) => mergeBase(actor, tip, other)));
    if (!bases.includes(tip)) works.push(await workOnBranch(actor, branchName(move) ?? "", tip, move.before));
  }
  return works;
}

/** Every worktree and branch that the actor leaves changed, with its ledger brought up to date. */
export async function worksOf(sender: Actor): Promise<Works> {
  const actor = await withLimits(sender);
  const { root, key, repo } = actor.project;
  const moves = await movesOf(actor);
  const changed = isFollowed(actor) ? await worktreesOf(actor, whoOf(actor)) : [];
  const roots = [...new Set([...changed, ...(await worktreesOn(actor, moves))])].filter((other) => other !== root);
  const others = roots
    .filter(statOf)
    .map((other) => ({ ...actor, project: findProject(other) }))
    .filter(({ project }) => project.key === key && project.root !== root);
  const own = await workIn(actor);
  const workedElsewhere = others.length > 0 || roots.some((other) => !statOf(other));
  if (workedElsewhere && moves.some((move) => repo && branchName(move) === branchOf(repo))) own.ledger.merged = true;
  const worktrees: Works = [await updateLedger(own)];
  for (const there of others) worktrees.push(await updateLedger(await workIn(there, false)));
  return [...worktrees, ...(await branchWorks(actor, moves, worktrees))];
}
