// The guard stops what cannot be undone, and saves what can.
// A call becomes commands and effects (tools.ts, shell/). judge.ts matches the commands against rules/, and checks each
// effect for lost work (losses.ts), exposed secrets (exposure.ts), changed hook settings (self.ts) and the user's config
// (policy.ts). Nothing is asked about what the line itself makes (line.ts), the session's own work (own-work.ts), or what
// the person has already said yes to (remembered.ts). answers.ts then saves the files at risk, and turns the strictest
// finding into a deny or an ask.

import type { Answer } from "../../contract/answers.ts";
import { lazy } from "../../lib/memo.ts";
import { defineFeature } from "../../sdk/feature.ts";
import { closeAsked, noteAsked } from "./remembered.ts";

const answers = lazy(() => import("./answers.ts"));

export default defineFeature({
  name: "guard",
  onFailure: "ask",
  // Room for git in a large repository, and for a snapshot.
  deadlineMs: 20_000,
  on: {
    PreToolUse: async (context) => (await answers()).answerCall(context, true),
    PreSkillShellCommand: async (context) => (await (await answers()).answerCall(context, false)) as Answer<"deny">[],
    UserPromptSubmit: async (context) => (await answers()).answerPrompt(String(context.event.prompt ?? ""), context),
  },
  watch: {
    // A held call ends as an allow or a deny, so its approval is never remembered.
    PreToolUse: async (context) => void (context.outcome.verdict === "ask" && noteAsked(context, context.call)),
  },
  after: (context) => closeAsked(context, context.call, context.ended.ran),
  health: async (workspace) => (await import("./health.ts")).checkGit(workspace),
  stateFiles: [
    { path: "answers", holds: "Hashes of the questions that a session has a yes to", keep: { days: 7 }, erase: true },
    { path: "refusals", holds: "Refused calls that `allow` can let through", keep: { days: 7 }, erase: true },
  ],
});
