import { setTimeout as sleep } from "node:timers/promises";
import { findProject } from "../config/project.ts";
import { report } from "../features/status/report.ts";
import type { Dirs } from "../lib/dirs.ts";
import { logFailure } from "../lib/log.ts";
import type { RunRecord } from "./record.ts";
import type { StreamSummary } from "./stream.ts";

/** A failure of the model's API that waiting can cure. */
export interface Outage {
  retryAt: number;
  /** The time is the API's own word, so no earlier try can succeed. */
  isReset: boolean;
  /** Such as `the usage limit to reset`. */
  waitsFor: string;
}

/** Against a clock that is a little ahead of the API's. */
const resetMarginMs = 2000;
const longestPauseMs = 300_000;

/** How long a run with no time limit waits for the model, at a stretch. */
export const patienceMs = 12 * 3_600_000;

/** The host has retried by itself already. `failures` counts the hosts in a row that got no answer, before this one. */
export function outageOf(
  { result, apiError, resetsAt }: StreamSummary,
  failures: number,
  now = Date.now(),
): Outage | undefined {
  if (!result?.is_error) return undefined;
  const status = result.api_error_status ?? 0;
  const limited = apiError === "rate_limit" || status === 429;
  if (!limited && apiError !== "server_error" && status < 500 && status !== 408) return undefined;
  if (limited && resetsAt && resetsAt > now)
    return { retryAt: resetsAt + resetMarginMs, isReset: true, waitsFor: "the usage limit to reset" };
  const waitsFor = limited ? "the API's rate limit to lift" : "the API's outage to end";
  return { retryAt: now + Math.min(longestPauseMs, 5000 * 2 ** failures), isReset: false, waitsFor };
}

export const clockTime = (time: number): string =>
  new Date(time).toLocaleString("sv", { timeZoneName: "short" }).replace(/:\d\d /, " ");

/** Waits by the clock, which unlike a timer goes on while a laptop sleeps, and shows in `ps` meanwhile. */
export async function waitOut(dirs: Dirs, record: RunRecord, detail: string, signal: AbortSignal): Promise<void> {
  const { id: run, session, cwd, retryAt = 0 } = record;
  const show = (state: "waiting" | "ended"): Promise<unknown> =>
    report(dirs, findProject(cwd), {
      ...{ host: "claude", session, run, pid: process.pid, state },
      detail: state === "waiting" ? detail : "ended",
    }).catch(logFailure(dirs, "runs"));
  // Again and again, since the end of the host's session may be noted later than the first time.
  for (let pauseMs = 1000; !signal.aborted && Date.now() < retryAt; pauseMs = Math.min(2 * pauseMs, 30_000)) {
    await show("waiting");
    await sleep(Math.max(0, Math.min(pauseMs, retryAt - Date.now())), undefined, { signal }).catch(() => {});
  }
  await show("ended");
}
