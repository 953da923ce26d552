import type { Answer } from "../../contract/answers.ts";
import { lazy } from "../../lib/memo.ts";
import { defineFeature } from "../../sdk/feature.ts";

const answers = lazy(() => import("./answers.ts"));

/** Stops what cannot be undone, and saves what can. */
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
  periodic: [
    { name: "refusals", everyMs: 86_400_000, run: async (dirs) => (await import("./once.ts")).pruneRefusals(dirs) },
  ],
});
