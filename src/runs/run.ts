// An unattended run. `startRun` writes its record and `drive.ts` starts one host after another on its session: anew
// after each parked call and each outage. `result.ts` then gathers the facts, and `deliver.ts` sends them. The record
// outlives the run, so that `continueRun` can reply to it or resume it.

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { lastHeld, runIdFor, runsDir } from "../features/approvals/parking.ts";
import { hubOf } from "../features/hub/connection.ts";
import { type Dirs, dirsOf, type Env } from "../lib/dirs.ts";
import { Failure, messageOf } from "../lib/errors.ts";
import { realPath } from "../lib/fs/real-path.ts";
import { withLock } from "../lib/lock.ts";
import { commandLineOf } from "../lib/process/ancestry.ts";
import { endTree, interrupt } from "../lib/process/launch.ts";
import { formatCost } from "../lib/text/text.ts";
import { openWorkspace } from "../runtime/workspace.ts";
import type { Workspace } from "../sdk/feature.ts";
import { type Driver, drive, watchLimits } from "./drive.ts";
import { readHostFlags } from "./flags.ts";
import { findHost } from "./host.ts";
import { startWorker } from "./orders.ts";
import {
  askToStop,
  claim,
  findRecord,
  forgetStop,
  isAskedToStop,
  phaseOf,
  type RunPhase,
  type RunRecord,
  readEnded,
  readRecord,
  removeRecord,
  saveEnded,
  saveRecord,
  startedIn,
} from "./record.ts";
import { isUnfinished } from "./report.ts";
import type { InboxItem } from "./table.ts";
import { commitOf, neighbourIn, planWorktree } from "./worktree.ts";

export interface Limits {
  timeoutMs?: number;
  budgetUsd?: number;
}

export interface RunRequest extends Limits {
  prompt: string;
  cwd: string;
  hostFlags: string[];
  name?: string;
  scheduled?: boolean;
  /** By default, only if another run is live in the checkout. */
  worktree?: boolean;
  replies?: boolean;
}

/** Of two runs that start at once, the second must see the first. */
const oneAtATime = <T>(dirs: Dirs, work: () => Promise<T>): Promise<T> =>
  withLock(join(runsDir(dirs), "start.lock"), undefined, work);

async function placeOf(id: string, wanted: boolean | undefined, workspace: Workspace, say: Driver["say"]) {
  const head = await commitOf("HEAD", workspace).catch(() => "");
  const neighbour = wanted ? undefined : neighbourIn(workspace);
  const apart = wanted ?? Boolean(neighbour && head);
  if (neighbour)
    say(
      `Run ${neighbour.id} is live in this checkout, ${apart ? "so this one gets a worktree" : "and this one shares it"}.`,
    );
  return apart ? planWorktree(id, workspace) : { cwd: workspace.cwd, head };
}

/** Runs Claude Code under the policy until it is done. Undefined if the run was left to be picked up. */
export async function startRun(request: RunRequest, driver: Driver): Promise<InboxItem | undefined> {
  const { prompt, hostFlags, name = "", timeoutMs, budgetUsd, scheduled, replies } = request;
  const { env, say } = driver;
  // Nobody reads a schedule's stderr, so its faults are left to become a result.
  if (!scheduled) {
    findHost(env);
    readHostFlags(hostFlags, request.cwd);
  }
  const workspace = await openWorkspace(realPath(request.cwd), env);
  const { dirs } = workspace;
  const session = randomUUID();
  const id = runIdFor(session);
  const release = claim(dirs, id);
  try {
    const record = await oneAtATime(dirs, async () => {
      const startedAt = Date.now();
      const made: RunRecord = {
        ...{
          id,
          session,
          name,
          hostFlags,
          startedAt,
          timeoutMs,
          budgetUsd,
          scheduled,
          replies,
          costUsd: 0,
          refused: [],
        },
        ...(await placeOf(id, request.worktree, workspace, say)),
        endsAt: timeoutMs && startedAt + timeoutMs,
        hub: hubOf(dirs, env)?.url,
      };
      saveRecord(dirs, made);
      return made;
    });
    say(`Run ${id} started in ${record.cwd}${record.worktree ? `, on the branch ${record.worktree.branch}` : ""}.`);
    if (replies && record.hub) startWorker(id, { action: "listen" }, env);
    return await drive(record, driver, { text: prompt, first: true });
  } finally {
    release?.();
    if (!readRecord(dirs, id)) removeRecord(dirs, id);
  }
}

/** A host can outlive a `run` that was killed, and two must not work on one session. */
async function outlastHost(record: RunRecord, { env, signal, say }: Driver): Promise<void> {
  const { id, session, hostPid } = record;
  const limits = watchLimits(record, env);
  let interrupts = 0;
  for (let looks = 0; hostPid && !signal.aborted && commandLineOf(hostPid).includes(session); looks++) {
    if (limits.signal.aborted) (interrupts++ < 10 ? interrupt : endTree)(hostPid);
    if (looks === 4) say(`The host of run ${id} is still at work, as process ${hostPid}. Waiting for it to end.`);
    await sleep(500);
  }
  limits.close();
}

/** With no `reply`, the run is resumed where it was left. Limits that are given replace those that it had. */
export interface Continuation extends Limits {
  reply?: string;
}

/** Throws if the run cannot be continued so, and says what can be done. */
function checkContinuation(
  record: RunRecord,
  phase: RunPhase,
  { reply, budgetUsd = record.budgetUsd }: Continuation,
  env: Env,
): void {
  const { id, result, hub, costUsd, parkedOn, hostFlags } = record;
  if (phase === "working")
    throw new Failure(
      `Run ${id} is still being run by another process. Wait for its result, or end it with \`tenterhook stop ${id}\`.`,
    );
  if (hub !== hubOf(dirsOf(env), env)?.url && phase !== "ended")
    throw new Failure(`Run ${id} holds its calls on ${hub ?? "this machine"}. Pick it up with the same connection.`);
  if (phase === "abandoned" && reply && (parkedOn || result))
    throw new Failure(`Run ${id} has not ended. Pick it up with \`tenterhook run --resume ${id}\`.`);
  if (phase !== "ended") return;
  if (!reply && result && !isUnfinished(result.status))
    throw new Failure(
      `Run ${id} has finished. \`tenterhook inbox ${id}\` shows its result, and \`tenterhook reply ${id} "<text>"\` continues it.`,
    );
  if (hostFlags.includes("--no-session-persistence"))
    throw new Failure(`Run ${id} was started with --no-session-persistence, so its session is gone.`);
  const budget = budgetUsd ?? readHostFlags(hostFlags, startedIn(record)).budgetUsd;
  if (budget && costUsd >= budget)
    throw new Failure(
      `Run ${id} has spent ${formatCost(costUsd)} of its ${formatCost(budget)}. Give it a higher --budget.`,
    );
}

/** The same, as a sentence that is empty if it can. */
export function whyNotContinued(...args: Parameters<typeof checkContinuation>): string {
  try {
    checkContinuation(...args);
    findHost(args[3]);
    return "";
  } catch (error) {
    return messageOf(error);
  }
}

/** The record of a run that has ended, made ready for more work. */
function reopened(ended: RunRecord, dirs: Dirs, env: Env): RunRecord {
  const { result, changes: _, ...record } = ended;
  const idleMs = (record.idleMs ?? 0) + Math.max(0, Date.now() - (result?.at ?? Date.now()));
  const endsAt = record.timeoutMs && Date.now() + record.timeoutMs;
  return { ...record, idleMs, endsAt, scheduled: undefined, hub: hubOf(dirs, env)?.url };
}

/** Continues the session of a run that has ended, or whose process is gone. */
export async function continueRun(id: string, how: Continuation, driver: Driver): Promise<InboxItem | undefined> {
  const { env, say } = driver;
  const dirs = dirsOf(env);
  const release = claim(dirs, id);
  try {
    const found = findRecord(dirs, id);
    if (!found) throw new Failure(`Run ${id} is no longer kept. \`tenterhook inbox ${id}\` shows its result.`);
    const phase = !release ? "working" : readRecord(dirs, id) ? "abandoned" : "ended";
    checkContinuation(found, phase, how, env);
    // A `stop` can come just as a run ends.
    if (phase === "ended") forgetStop(dirs, id);
    if (!isAskedToStop(dirs, id)) findHost(env);
    const record = phase === "ended" ? reopened(found, dirs, env) : found;
    if (how.timeoutMs) Object.assign(record, { timeoutMs: how.timeoutMs, endsAt: Date.now() + how.timeoutMs });
    record.budgetUsd = how.budgetUsd ?? record.budgetUsd;
    const neighbour = phase === "ended" && !record.worktree && neighbourIn(await openWorkspace(record.cwd, env));
    if (neighbour) say(`Run ${neighbour.id} is live in this checkout, and this one shares it.`);
    saveRecord(dirs, record);
    say(`Run ${id} picked up in ${record.cwd}.`);
    if (record.replies && record.hub) startWorker(id, { action: "listen" }, env);
    await outlastHost(record, driver);
    // The process may have died just as its host parked.
    if (!how.reply) record.parkedOn ??= lastHeld(dirs, id)?.call;
    return await drive(record, driver, how.reply ? { text: how.reply, first: false } : undefined);
  } finally {
    release?.();
    if (release && !readRecord(dirs, id)) removeRecord(dirs, id);
  }
}

/** Ends a run, whether or not its process is there, and resolves to its result. One that has ended takes no more replies from a hub. */
export async function stopRun(id: string, driver: Driver): Promise<InboxItem | undefined> {
  const dirs = dirsOf(driver.env);
  const ended = readRecord(dirs, id) ? undefined : readEnded(dirs, id);
  if (ended?.replies) saveEnded(dirs, { ...ended, replies: false });
  else if (ended) throw new Failure(`Run ${id} has ended already. \`tenterhook inbox ${id}\` shows its result.`);
  else askToStop(dirs, id);
  while (phaseOf(dirs, id) === "working" && !driver.signal.aborted) await sleep(200);
  return phaseOf(dirs, id) === "abandoned" ? continueRun(id, {}, driver) : readEnded(dirs, id)?.result;
}
