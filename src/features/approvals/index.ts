// Pauses a risky call until a person approves or denies it. Once the other features have answered, `why.ts` says
// whether the call must wait. `hold.ts` stores it in a backend (this machine's database, or a hub), which notifies
// the approvers, and waits for the answer. An approval is consumed by one call. `settle.ts` turns the result into
// allow or deny. An unattended run may instead park: it exits, and resumes once the call is answered.

import { lazy } from "../../lib/memo.ts";
import { defineFeature, type Workspace } from "../../sdk/feature.ts";
import { destinationsOf } from "../notify/api.ts";
import { denyAccessToLinks } from "./buttons.ts";
import { maxWaitMs, waitMsOf } from "./limits.ts";
import { lastHeld, runOf } from "./parking.ts";
import { whyHeld } from "./why.ts";

const settling = lazy(() => import("./settle.ts"));
const tidying = lazy(() => import("./tidy.ts"));

/** Their prompt is the question itself, and an `allow` would answer it with nothing. */
const questions = ["AskUserQuestion", "ExitPlanMode"];

/** For taking the answer after the wait. */
const marginMs = 30_000;

const inUse = ({ config, env }: Workspace): boolean => Boolean(config.approvals || runOf(env));

export default defineFeature({
  name: "approvals",
  hostHookOnly: true,
  onFailure: "ask",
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
    ];
  },
  settle: {
    PreToolUse(context) {
      const { call, config, dirs, env, outcome } = context;
      if (!inUse(context) || questions.includes(call.tool)) return;
      const refusal = denyAccessToLinks(context);
      if (refusal) return refusal;
      const run = runOf(env);
      // What made a parked call wait may be gone when the run resumes. Its answer still stands.
      const parked = run ? lastHeld(dirs, run) : undefined;
      const reason =
        whyHeld(call, config, Boolean(run)) ?? (parked && parked.call === call.id ? parked.reason : undefined);
      if (reason || outcome.verdict === "ask") return settling().then(({ beforeCall }) => beforeCall(context, reason));
    },
    PermissionRequest(context) {
      if (!inUse(context) || questions.includes(context.call.tool)) return;
      return settling().then(({ atPrompt }) => atPrompt(context));
    },
  },
  async health({ config, env }) {
    if (!config.approvals || config.approvals.url) return [];
    return (await import("./replies.ts")).checkButtons(destinationsOf(config.notify, env).destinations);
  },
  watch: {
    PostToolBatch: async (context) => context.config.approvals && (await tidying()).afterBatch(context),
    Interrupt: async (context) => context.config.approvals && (await tidying()).withdrawAll(context),
    SessionEnd: async (context) => context.config.approvals && (await tidying()).withdrawAll(context),
  },
});
