import { isRunning } from "../../lib/process/process.ts";
import { statusSince } from "../approvals/api.ts";
import type { HeldCall } from "../approvals/table.ts";
import { type Activity, stateOf } from "./activity.ts";
import { describeHeld } from "./held.ts";
import type { SessionRow } from "./table.ts";

type CurrentState = Pick<SessionRow, "state" | "since" | "detail" | "subagents" | "endedAt">;

const minute = 60_000;

/** A killed host sends no event, so a session also ends when its process is gone or it has been silent too long. */
function byActivity(activity: Activity, now: number): CurrentState {
  const { session, pid, birth, seenAt, since, endedAt, waits, agents, note, reported } = activity;
  const over = { state: "idle", since: seenAt, subagents: 0, endedAt: seenAt } as const;
  if (endedAt) return { ...over, detail: note };
  if (pid && !isRunning(pid, birth)) return { ...over, detail: "its process is gone" };
  if (!pid && now - seenAt > 24 * 60 * minute) return { ...over, detail: "no sign of life" };
  const { presence, at = 0 } = waits.at(-1) ?? {};
  const allowedAt = presence && statusSince(presence, session, "busy", at);
  if (allowedAt) return { state: "working", since: allowedAt, detail: "", subagents: agents.length, endedAt: 0 };
  const state = stateOf(activity);
  const silenceLimitMs = reported ? Number.POSITIVE_INFINITY : (pid ? 120 : 15) * minute;
  if (state === "working" && now - seenAt > silenceLimitMs) return { ...over, endedAt: 0, detail: "no sign of life" };
  const detail = state === "waiting" ? (waits[0]?.detail ?? "") : note;
  return { state, since, detail, subagents: agents.length, endedAt: 0 };
}

/** A parked run waits for its held call with no process at all. */
export function currentStateOf(activity: Activity, held: HeldCall | undefined, now: number): CurrentState {
  const current = byActivity(activity, now);
  if (!held || (current.endedAt && !held.run)) return current;
  return { ...current, state: "waiting", since: held.at, detail: describeHeld(held), endedAt: 0 };
}
