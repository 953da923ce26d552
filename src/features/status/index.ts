// Follows each session through working, waiting and idle. An event becomes a signal (`signal.ts`), which is only
// appended to a journal. Whoever reads the sessions (`sessions.ts`) first folds new signals into each one's activity
// (`activity.ts`), checks its process and its held call (`current-state.ts`), and writes the row that `ps`, the status
// line and a hub show.

import type { EventName } from "../../contract/events.ts";
import type { Dirs } from "../../lib/dirs.ts";
import { branchOf } from "../../lib/git/repo.ts";
import { logFailure } from "../../lib/log.ts";
import { lazy } from "../../lib/memo.ts";
import { birthOf } from "../../lib/process/process.ts";
import { resident } from "../../lib/resident.ts";
import { defineFeature, type FeatureExtras, type Need } from "../../sdk/feature.ts";
import { append } from "../../store/journal.ts";
import { isRunsSession, presenceFile } from "../approvals/api.ts";
import { hubOf } from "../hub/api.ts";
import { asksPerson, type Signal, type StateChange, type StatusEvent, stateChanges } from "./signal.ts";

const sessions = lazy(() => import("./sessions.ts"));
const line = lazy(() => import("./line.ts"));

const needs: Need[] = [
  ...(
    [
      "SessionStart",
      "UserPromptSubmit",
      "PreToolUse",
      "PermissionRequest",
      "Elicitation",
      "ElicitationResult",
      "Notification",
      "SubagentStart",
      "SubagentStop",
      "Stop",
      "StopFailure",
      "Interrupt",
      "SessionEnd",
    ] as const
  ).map((event) => ({ event })),
  { event: "PostToolBatch", onRequest: true, dispensable: true },
];

const refresh = async (dirs: Dirs): Promise<unknown> => (await sessions()).currentSessions(dirs);

const nextRefresh = resident("status.next-refresh", () => ({ due: false }));

/** A hub hears of a change once it is in the table. */
function refreshSoon(dirs: Dirs): void {
  if (nextRefresh().due) return;
  nextRefresh().due = true;
  setTimeout(() => {
    nextRefresh().due = false;
    refresh(dirs).catch(logFailure(dirs, "status"));
  }, 200);
}

/** Appends before it awaits anything, so that the journal has the events in their order. */
function observe(context: StatusEvent & FeatureExtras): Promise<unknown> | undefined {
  const { event, session, project, dirs } = context;
  // The host's own agents, such as the one that compacts, are not the session's work.
  if (session.agent?.type === "") return;
  const change = (stateChanges[event.hook_event_name] as (seen: StatusEvent) => StateChange)(context);
  const { host, id, pid, agent } = session;
  const signal: Signal = { ...change, at: Date.now(), host, session: id, project: project.root, agent: agent?.id, pid };
  if (isRunsSession(context.env, id)) signal.run = session.run;
  if (change.is !== "call" && change.is !== "answered") {
    signal.branch = (project.repo && branchOf(project.repo)) ?? "";
    signal.birth = pid ? birthOf(pid) : undefined;
  }
  if (change.is === "wait" && pid) signal.presence = presenceFile(context, pid);
  append(dirs, "status", signal);
  if (context.resident && hubOf(dirs, context.env)) refreshSoon(dirs);
  // `currentSessions` reads the journal first. The next session's hand-over reads only the table.
  if (["stop", "halt", "end"].includes(change.is)) return refresh(dirs);
}

export default defineFeature({
  name: "status",
  needs: () => needs,
  // The end of the batch is the only sign that the person has answered.
  on: { PermissionRequest: ({ requestBatch }) => requestBatch() },
  settle: { PreToolUse: (context) => (asksPerson(context) ? context.requestBatch() : undefined) },
  watch: Object.fromEntries((Object.keys(stateChanges) as EventName[]).map((event) => [event, observe])),
  // A host that was killed sends no last event.
  periodic: [{ name: "sessions", everyMs: 60_000, run: refresh }],
  queries: { statusline: async (input, workspace) => (await line()).statusLine(input, workspace) },
  health: async (workspace) => (await import("./health.ts")).health(workspace),
});
