import { clip, oneLine } from "../../lib/text/text.ts";
import { headlineOf } from "../approvals/api.ts";
import type { HeldCall } from "../approvals/table.ts";
import { byUrgency, type SessionRow } from "./table.ts";

export const describeHeld = (held: HeldCall): string => `approval ${held.id}: ${clip(oneLine(headlineOf(held)), 200)}`;

/**
 * The sessions by urgency, with those whose call is held on a hub shown as waiting. Their machine cannot report that:
 * it keeps nothing of the call, and a parked run's session has ended. `held` is newest first.
 */
export function withHubWaits(rows: readonly SessionRow[], held: readonly HeldCall[]): SessionRow[] {
  const keyOf = (machine: string, { host, session }: HeldCall | SessionRow): string => `${machine} ${host} ${session}`;
  const sessions = new Map(rows.map((row) => [keyOf(row.machine, row), row]));
  for (const call of held.filter(({ machine }) => machine)) {
    const { machine, host, session, project, run, at } = call;
    const key = keyOf(sessions.has(keyOf("", call)) ? "" : machine, call);
    const unreported = { machine, host, session, project, run, branch: "", gates: "", subagents: 0, load: 0 };
    const row = sessions.get(key) ?? { ...unreported, startedAt: at, seenAt: at, changedAt: at };
    sessions.set(key, { ...row, state: "waiting", since: at, detail: describeHeld(call), endedAt: 0 });
  }
  return [...sessions.values()].sort(byUrgency);
}
