// Pauses a risky call until a person approves or denies it, and keeps the record of every call that a person is asked
// about. Once the other features have answered, `why.ts` says whether the call must wait. `hold.ts` stores it in a
// backend (this machine's database, or a hub), which notifies the approvers, and waits for the answer. An approval is
// consumed by one call. `settle.ts` turns the result into allow or deny. An unattended run may instead park: it exits,
// and resumes once the call is answered. Afterwards `record.ts` notes who answered where, and whether the call ran.

import { statOf } from "../../lib/fs/files.ts";
import { lazy } from "../../lib/memo.ts";
import { callEnds } from "../../sdk/ended.ts";
import { defineFeature, type FeatureContext, probeSession, type Workspace } from "../../sdk/feature.ts";
import { destinationsOf } from "../notify/api.ts";
import { anyAsked, askedDir, recordOf } from "./asked.ts";
import { denyAccessToLinks } from "./buttons.ts";
import { maxWaitMs, waitMsOf } from "./limits.ts";
import { lastHeld, runOf } from "./parking.ts";
import { whyHeld } from "./why.ts";

const settling = lazy(() => import("./settle.ts"));
const recording = lazy(() => import("./record.ts"));

/** Their prompt is the question itself, and an `allow` would answer it with nothing. */
const questions = ["AskUserQuestion", "ExitPlanMode"];

/** For taking the answer after the wait. */
const marginMs = 30_000;

const inUse = ({ config, env }: Workspace): boolean => Boolean(config.approvals || runOf(env));

const closePrompts = async (
  context: FeatureContext<"PostToolBatch" | "Stop" | "StopFailure" | "SubagentStop" | "Interrupt">,
): Promise<unknown> => anyAsked(context.dirs, context.session.id) && (await recording()).closePrompts(context);

export default defineFeature({
  name: "approvals",
  onFailure: "ask",
  hostHookOnly: true,
  deadlineMs: maxWaitMs + marginMs,
  needs({ config }) {
    if (!config.approvals) return [];
    const deadlineMs = waitMsOf(config) + marginMs;
    return [
      { event: "PreToolUse", deadlineMs },
      { event: "PermissionRequest", deadlineMs },
      { event: "PostToolBatch", onRequest: true },
      { event: "Interrupt" },
      { event: "SessionEnd" },
      ...callEnds(5000),
    ];
  },
  settle: {
    PreToolUse(context) {
      const { call, config, dirs, env, outcome, session } = context;
      const holds = inUse(context);
      if (questions.includes(call.tool) || (!holds && session.id === probeSession)) return;
      const refusal = holds && denyAccessToLinks(context);
      if (refusal) return refusal;
      const run = runOf(env);
      // What made a parked call wait may be gone when the run resumes. Its answer still stands.
      const parked = run ? lastHeld(dirs, run) : undefined;
      const reason = holds
        ? (whyHeld(call, config, Boolean(run)) ?? (parked && parked.call === call.id ? parked.reason : undefined))
        : undefined;
      if (reason || outcome.verdict === "ask" || recordOf(call)?.pass)
        return settling().then(({ beforeCall }) => beforeCall(context, reason, holds));
    },
    PermissionRequest(context) {
      const holds = inUse(context);
      if (questions.includes(context.call.tool) || !(holds || anyAsked(context.dirs, context.session.id))) return;
      return settling().then(({ atPrompt }) => atPrompt(context, holds));
    },
  },
  after(context) {
    if (anyAsked(context.dirs, context.session.id)) return recording().then(({ afterCall }) => afterCall(context));
  },
  watch: {
    PreToolUse: (context) =>
      recordOf(context.call)?.id && recording().then(({ afterVerdict }) => afterVerdict(context)),
    PostToolBatch: closePrompts,
    Stop: closePrompts,
    StopFailure: closePrompts,
    SubagentStop: closePrompts,
    Interrupt: closePrompts,
    // A run's session also ends each time that it parks, so the run closes its own calls.
    SessionEnd: async ({ dirs, env, session }) =>
      !runOf(env) && anyAsked(dirs, session.id) && (await recording()).closeSession(dirs, session.id),
  },
  periodic: [
    {
      name: "calls of hosts that are gone",
      everyMs: 10_000,
      run: async (dirs) => statOf(askedDir(dirs)) && (await recording()).closeOrphans(dirs),
    },
  ],
  async health({ config, env }) {
    if (!config.approvals || config.approvals.url) return [];
    return (await import("./replies.ts")).checkButtons(destinationsOf(config.notify, env).destinations);
  },
  stateFiles: [
    {
      path: "asked",
      holds: "Calls whose record waits for their end",
      keep: { days: 8, folders: true },
      erase: "unless in use",
    },
  ],
});
