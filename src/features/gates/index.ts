// Makes "done" mean that the project's checks exit 0. A prompt records where the work starts (`turns.ts`). At a stop,
// `judge.ts` runs the gates that the changed files make due (`checks/`), and looks for tests that were weakened
// (`weakening/`). A failure sends the agent back with an excerpt (`output/`), until `budget.ts` has no refusal left
// and the turn ends as not verified. Every run leaves a receipt.

import type { Policy } from "../../config/policy.ts";
import { lazy } from "../../lib/memo.ts";
import { defineFeature, type Need, probeSession } from "../../sdk/feature.ts";
import { type Actor, gatesOf, holdsTasks, insideGate, isFor, timeoutOf } from "./gates.ts";

const turns = lazy(() => import("./turns.ts"));
const stop = lazy(() => import("./stop.ts"));
const agents = lazy(() => import("./agents.ts"));
const calls = lazy(() => import("./changes/calls.ts"));
const journal = lazy(() => import("./changes/journal.ts"));

const readingMs = 60_000;

function needs({ config }: Policy): Need[] {
  const gates = gatesOf(config);
  // A check may wait for another session's run of it, then run, then run again.
  const deadlineMs = gates.length ? 3 * Math.max(...gates.map(timeoutOf)) + 3 * readingMs : undefined;
  const when = (used: unknown, ...wanted: Need[]): Need[] => (used ? wanted : []);
  const forAgents = gates.some((gate) => gate.agents?.length);
  return [
    { event: "Stop", deadlineMs },
    ...(["SessionStart", "UserPromptSubmit", "Interrupt", "StopFailure", "SessionEnd"] as const).map((event) => ({
      event,
      deadlineMs: gates.length ? readingMs : undefined,
    })),
    ...when(gates.length, { event: "PreToolUse" }, { event: "TeammateIdle" }),
    ...when(gates.some(holdsTasks), { event: "TaskCompleted", deadlineMs }),
    ...when(forAgents, { event: "SubagentStart", deadlineMs: readingMs }),
    ...when(forAgents || config.done?.followUps?.length, { event: "SubagentStop", deadlineMs }),
  ];
}

/** With no gates, a repository is still followed, for the list of files that the session changed. */
const followed = ({ config, project, session, env }: Actor): boolean =>
  Boolean(config.gates?.length || project.repo) && session.id !== probeSession && !env[insideGate];

const gated = (actor: Actor): boolean => followed(actor) && Boolean(actor.config.gates?.length);

const cutShort = (context: Actor): Promise<void> | undefined =>
  followed(context) ? stop().then((loaded) => loaded.cutShort(context)) : undefined;

export default defineFeature({
  name: "gates",
  needs,
  on: {
    SessionStart: async (context) => (followed(context) ? (await turns()).sessionStarted(context) : undefined),
    UserPromptSubmit: async (context) => (followed(context) ? (await turns()).prompted(context) : undefined),
    Stop: async (context) => (followed(context) ? (await stop()).stopped(context) : undefined),
    async SubagentStart(context) {
      const wanted = context.config.gates?.some((gate) => isFor(gate.agents, context.event.agent_type));
      if (wanted && gated(context)) await (await agents()).subagentStarted(context);
    },
    async SubagentStop(context) {
      const { gates = [], done } = context.config;
      const wanted = [...gates, ...(done?.followUps ?? [])].some((one) => isFor(one.agents, context.event.agent_type));
      return wanted && !context.env[insideGate] ? (await agents()).subagentStopped(context) : undefined;
    },
    TaskCompleted: async (context) => (gated(context) ? (await agents()).taskCompleted(context) : undefined),
    Interrupt: cutShort,
    StopFailure: cutShort,
    SessionEnd: cutShort,
  },
  watch: {
    async PreToolUse(context) {
      const at = Date.now();
      const { call, outcome } = context;
      if (call.kind !== "read" && outcome.verdict !== "deny" && followed(context))
        (await calls()).noteCall(context, call, at);
    },
    async TeammateIdle(context) {
      if (!context.outcome.verdict && gated(context)) (await journal()).addNote(context, { kind: "idle" });
    },
  },
  stateFiles: [
    { path: "journals", holds: "Which paths each session wrote", keep: { days: 7 }, erase: "unless in use" },
    { path: "logs", holds: "Failed checks' output, masked", keep: { own: "The newest 50" }, erase: true },
    { path: "checking", holds: "The locks of checks", keep: { days: 30 }, erase: false },
  ],
});
