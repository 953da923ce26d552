// Makes "done" mean that the project's checks pass, as they were. A prompt marks where the work starts (`turns.ts`). At a
// stop or a push, `changes/` asks the timeline what the session changed, in every worktree and on every branch, and
// `examine.ts` runs the gates that are due (`checks/`). After a pass, `weakening/` runs them again in a scratch copy with
// the changes to the checks taken back, and reads the diff for shortcuts. `judge.ts` then sends the agent back with the
// evidence (`output/`), until `budget.ts` has no refusal left. `results.ts` says where the session stands.

import { dirname } from "node:path";
import type { Policy } from "../../config/policy.ts";
import { findProject, projectFile } from "../../config/project.ts";
import type { Answer } from "../../contract/answers.ts";
import { statOf } from "../../lib/fs/files.ts";
import { lazy } from "../../lib/memo.ts";
import { callEnds } from "../../sdk/ended.ts";
import { defineFeature, type FeatureContext, type Need, probeSession, type Workspace } from "../../sdk/feature.ts";
import { judgesOutcome } from "../guard/api.ts";
import { isFollowed, onlyLooks } from "../timeline/api.ts";
import { type Actor, gatesOf, holdsTasks, insideGate, isFor, timeoutOf } from "./gates.ts";
import { sendsWork } from "./sending.ts";

const turns = lazy(() => import("./turns.ts"));
const stop = lazy(() => import("./stop.ts"));
const files = lazy(() => import("./list-files.ts"));
const agents = lazy(() => import("./agents.ts"));
const push = lazy(() => import("./push.ts"));
const breaches = lazy(() => import("./breaches.ts"));
const ownRun = lazy(() => import("./checks/own-run.ts"));
const calls = lazy(() => import("./changes/calls.ts"));
const journal = lazy(() => import("./changes/journal.ts"));

const readingMs = 60_000;

/** A check may wait for another session's run of it, run, be tried again, and run in several copies. */
const runsOfOneCheck = 8;

const checksPushes = ({ config }: Pick<Policy, "config">): boolean => config.done?.beforePush !== false;

function needs(policy: Policy): Need[] {
  const { config } = policy;
  const gates = gatesOf(config);
  const judges = gates.length > 0 || judgesOutcome(config);
  const deadlineMs = judges ? runsOfOneCheck * Math.max(0, ...gates.map(timeoutOf)) + 3 * readingMs : undefined;
  const when = (used: unknown, ...wanted: Need[]): Need[] => (used ? wanted : []);
  const forAgents = gates.some((gate) => gate.agents?.length);
  return [
    { event: "Stop", deadlineMs },
    ...(["SessionStart", "UserPromptSubmit", "Interrupt", "StopFailure", "SessionEnd"] as const).map((event) => ({
      event,
      deadlineMs: judges ? readingMs : undefined,
    })),
    ...when(judges, { event: "PreToolUse", deadlineMs: gates.length && checksPushes(policy) ? deadlineMs : undefined }),
    ...when(judges && config.timeline !== false, ...callEnds(readingMs / 2)),
    ...when(gates.length, { event: "TeammateIdle" }),
    ...when(gates.some(holdsTasks), { event: "TaskCompleted", deadlineMs }),
    ...when(forAgents, { event: "SubagentStart", deadlineMs: readingMs }),
    ...when(forAgents || config.done?.followUps?.length, { event: "SubagentStop", deadlineMs }),
  ];
}

const isOurs = ({ session, env }: Actor): boolean => session.id !== probeSession && !env[insideGate];

const gated = (actor: Actor): boolean => Boolean(actor.config.gates?.length) && isOurs(actor);

/** Rules on what is written hold with no gates too. */
const judged = (actor: Actor): boolean => gated(actor) || (judgesOutcome(actor.config) && isOurs(actor));

async function listFiles(actor: Actor): Promise<undefined> {
  if (isOurs(actor) && isFollowed(actor)) await (await files()).listFiles(actor);
}

async function stopped(context: FeatureContext<"Stop">): Promise<(Answer<"block" | "tellUser"> | undefined)[]> {
  const answers = judged(context) ? await (await stop()).stopped(context) : [await listFiles(context)];
  if (!isOurs(context) || answers.some((answer) => answer?.kind === "block")) return answers;
  const outer = findProject(dirname(context.project.key));
  if (outer.key === context.project.key || !statOf(projectFile(outer, "."))) return answers;
  return [...answers, ...(await (await import("./outer-project.ts")).returnToOuter(context, outer))];
}

async function cutShort(context: Actor & Workspace): Promise<void> {
  if (!context.session.agent) await (judged(context) ? (await stop()).cutShort(context) : listFiles(context));
}

export default defineFeature({
  name: "gates",
  needs,
  on: {
    SessionStart: async (context) => (judged(context) ? (await turns()).sessionStarted(context) : undefined),
    UserPromptSubmit: async (context) => (judged(context) ? (await turns()).prompted(context) : undefined),
    PreToolUse: (context) =>
      gated(context) && checksPushes(context) && sendsWork(context.call)
        ? push().then(({ beforeSending }) => beforeSending(context))
        : undefined,
    Stop: (context) => (context.session.agent ? undefined : stopped(context)),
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
  async after(context) {
    const { call, ended, config } = context;
    if (!judged(context) || !ended.ran) return undefined;
    if (call.kind === "shell" && ended.exitCode === 0 && !ended.interrupted) {
      const named = gatesOf(config).filter(({ run }) => run && call.command.includes(run));
      if (named.length) await (await ownRun()).countOwnRun(context, call, named);
    }
    return judgesOutcome(config) && !onlyLooks(call) && isFollowed(context)
      ? (await breaches()).afterCall(context)
      : undefined;
  },
  watch: {
    async PreToolUse(context) {
      const { call, outcome } = context;
      if (outcome.verdict !== "deny" && judged(context) && !onlyLooks(call)) (await calls()).noteCall(context, call);
    },
    async TeammateIdle(context) {
      if (!context.outcome.verdict && gated(context)) (await journal()).addNote(context, { kind: "idle" });
    },
  },
  stateFiles: [
    { path: "journals", holds: "Which agents of a session made calls", keep: { days: 7 }, erase: "unless in use" },
    { path: "logs", holds: "Failed checks' output, masked", keep: { own: "The newest 50" }, erase: true },
    {
      path: "check-results",
      holds: "The result of each check on each content, masked",
      keep: { days: 14 },
      erase: true,
    },
    {
      path: "copies",
      holds: "Scratch copies of worktrees, while a check runs in them",
      keep: {
        own: "Until the check ends",
        prune: async (dirs) => (await import("./checks/copy.ts")).removeAbandonedCopies(dirs),
      },
      erase: true,
    },
    { path: "checking", holds: "The locks of checks", keep: { days: 30 }, erase: false },
  ],
});
