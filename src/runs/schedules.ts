import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Cron } from "croner";
import * as v from "valibot";
import { describeProblem } from "../config/types.ts";
import type { Dirs, Env } from "../lib/dirs.ts";
import { messageOf } from "../lib/errors.ts";
import { writeAtomic } from "../lib/fs/files.ts";
import { tryLock } from "../lib/lock.ts";
import { visible } from "../lib/text/text.ts";
import { openWorkspace } from "../runtime/workspace.ts";
import { readStored, type Stored } from "../store/json.ts";
import type { Schedule } from "./config.ts";
import type { Driver } from "./drive.ts";
import { isAbandoned, unfinishedRuns } from "./record.ts";
import { continueRun, startRun } from "./run.ts";

export interface SchedulerOptions {
  /** Passed on to the runs. */
  env: Env;
  dirs: Dirs;
  signal: AbortSignal;
  say?(line: string): void;
}

/** By schedule, the time up to which its turns are dealt with. */
type HandledUntil = Record<string, number>;

const storedMarks: Stored<HandledUntil> = v.record(v.string(), v.number());

const tickMs = 1000;
const retryPickUpMs = 60_000;

/** Of the turns since `mark`, all that were missed make one run, if the latest is no older than `catchUp`. */
export function dueSince(schedule: Schedule, mark: number, now: number): "due" | "missed" | undefined {
  const cron = new Cron(schedule.cron, { timezone: schedule.timezone });
  const cameAfter = (time: number): boolean => (cron.nextRun(new Date(time))?.getTime() ?? now + 1) <= now;
  if (!cameAfter(mark)) return undefined;
  const oldest = now - Math.max(schedule.catchUp ?? 3_600_000, 5 * tickMs);
  return cameAfter(Math.max(mark, oldest)) ? "due" : "missed";
}

/** A turn is marked before its run starts, so a crash can lose one but never repeat it. */
function claimDueSchedules(schedules: readonly Schedule[], dirs: Dirs): [Schedule, "due" | "missed"][] {
  const file = join(dirs.state, "schedules.json");
  const before = readStored(storedMarks, file) ?? {};
  const after: HandledUntil = {};
  const now = Date.now();
  const turns = schedules.flatMap((schedule): [Schedule, "due" | "missed"][] => {
    // A schedule that is new, or whose time was changed, has missed nothing.
    const key = JSON.stringify([schedule.name, schedule.cron, schedule.timezone]);
    const mark = before[key] ?? now;
    const turn = dueSince(schedule, mark, now);
    after[key] = turn ? now : mark;
    return turn ? [[schedule, turn]] : [];
  });
  if (JSON.stringify(before) !== JSON.stringify(after)) writeAtomic(file, JSON.stringify(after), { durable: true });
  return turns;
}

/** Runs the user's `schedules` until the signal aborts, and resolves once its runs have stopped. Never rejects. */
export async function startSchedules({
  env,
  dirs,
  signal,
  say = (line) => console.error(visible(line)),
}: SchedulerOptions): Promise<void> {
  const running = new Map<string, Promise<unknown>>();
  const triedAt = new Map<string, number>();
  const said = new Set<string>();
  const sayOnce = (line: string): void => void (said.has(line) || (said.add(line) && say(line)));

  const launch = (name: string, go: (driver: Driver) => ReturnType<typeof startRun>): void => {
    const tell = (line: string): void => say(`${name}: ${line}`);
    const run = go({ env, signal, say: tell })
      .then((item) => tell(item ? `Run ${item.id} ended: ${item.status}.` : "The run stays parked."))
      .catch((error: unknown) => tell(messageOf(error)));
    running.set(
      name,
      run.finally(() => running.delete(name)),
    );
  };

  const act = (schedules: readonly Schedule[]): void => {
    const unfinished = unfinishedRuns(dirs).filter(({ scheduled }) => scheduled);
    for (const { id, name } of unfinished) {
      if (running.has(name) || Date.now() - (triedAt.get(id) ?? 0) < retryPickUpMs || !isAbandoned(dirs, id)) continue;
      triedAt.set(id, Date.now());
      launch(name, (driver) => continueRun(id, {}, driver));
    }
    for (const [schedule, turn] of claimDueSchedules(schedules, dirs)) {
      const { name, prompt, dir, flags: hostFlags = [], timeout: timeoutMs, budget: budgetUsd, worktree } = schedule;
      const cwd = dir.replace(/^~/, () => dirs.home);
      const request = {
        name,
        prompt,
        cwd,
        hostFlags,
        timeoutMs,
        budgetUsd,
        worktree,
        replies: schedule.allowReplies,
        scheduled: true,
      };
      if (turn === "missed") say(`${name}: Skipped a run that was missed for longer than its catchUp.`);
      else if (running.has(name) || unfinished.some((run) => run.name === name))
        say(`${name}: Skipped a run, since the last one has not ended.`);
      else launch(name, (driver) => startRun(request, driver));
    }
  };

  // Of several `serve` processes of one user, one runs the schedules, and another takes over when it ends.
  let release: (() => void) | undefined;
  while (!signal.aborted) {
    try {
      const { config, policy } = await openWorkspace(dirs.config, env);
      for (const problem of policy.problems)
        sayOnce(`${describeProblem(problem)} The last good config stays in force.`);
      if (config.schedules) release ??= tryLock(join(dirs.state, "schedules.lock"));
      if (release) act(config.schedules ?? []);
    } catch (error) {
      sayOnce(`The schedules cannot be run: ${messageOf(error)}`);
    }
    await sleep(tickMs, undefined, { signal }).catch(() => {});
  }
  await Promise.all(running.values());
  release?.();
}
