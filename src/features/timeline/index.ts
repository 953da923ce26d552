import { answersOf } from "../../contract/outcome.ts";
import { lazy } from "../../lib/memo.ts";
import { defineFeature, type FeatureContext } from "../../sdk/feature.ts";

const work = lazy(() => import("./checkpoint.ts"));

const seams = ["UserPromptSubmit", "Stop", "StopFailure", "Interrupt", "SessionEnd"] as const;

async function cutShort(context: FeatureContext<(typeof seams)[number] | "PostToolBatch">): Promise<void> {
  if (context.config.checkpoint) await (await work()).closeTurn(context);
}

/** Saves the files that a turn changed, as they were before it and after it. */
export default defineFeature({
  name: "checkpoint",
  needs: ({ config }) => (config.checkpoint ? seams.map((event) => ({ event, deadlineMs: 25_000 })) : []),
  // A prompt or a stop that is refused starts or ends no turn.
  settle: {
    UserPromptSubmit: (context) => (context.config.checkpoint ? work().then(({ openTurn }) => openTurn(context)) : []),
    Stop: (context) => (context.config.checkpoint ? work().then(({ closeTurn }) => closeTurn(context)) : []),
    StopFailure: cutShort,
    Interrupt: cutShort,
    async SessionEnd(context) {
      if (context.config.checkpoint) await (await work()).closeSession(context);
    },
  },
  watch: {
    // No Stop follows a batch that ends the turn, and that is a turn to take back.
    PostToolBatch: (context) =>
      (context.outcome.verdict === "block" || answersOf(context.outcome, "endTurn").length > 0) && cutShort(context),
  },
  stateFiles: [
    {
      path: "snapshots",
      holds: "Saved files, for `undo`",
      keep: {
        own: "14 days of use, 1,000 snapshots or 2 GiB",
        prune: async (dirs) => (await import("./snapshots/prune.ts")).pruneSnapshots(dirs),
      },
      erase: false,
    },
    {
      path: "turns",
      holds: "Uncommitted files as each open turn found them",
      keep: { days: 14, folders: true },
      erase: false,
    },
  ],
});
