// Two features for agents that work on their own.
// batch: before each write, the timeline gives the files that the agent has written since its mark (batch/mark.ts). Past
// the limit, they are cut down to the model's current reply (batch/count.ts), and the turn ends if they are still over.
// teammates: when a teammate is about to go idle, the shared task list is read (teammates/task-list.ts), and the teammate
// is sent back while the list holds work for it (teammates/nudge.ts).

import type { Config } from "../../config/types.ts";
import { lazy } from "../../lib/memo.ts";
import { defineFeature } from "../../sdk/feature.ts";
import { countWrites, endBatch } from "./batch/count.ts";
import { maxFilesOf } from "./batch/limit.ts";
import { clearMark } from "./batch/mark.ts";

export const batch = defineFeature({
  name: "batch",
  needs(policy) {
    if (!Number.isFinite(maxFilesOf(policy))) return [];
    // A hook at the end of every batch slows every call. Only a session with no transcript needs it, and sets the key.
    return [{ event: "PreToolUse" }, { event: "PostToolBatch", onRequest: true, dispensable: !policy.config.batch }];
  },
  on: { UserPromptSubmit: clearMark, PostToolBatch: endBatch, SessionEnd: clearMark },
  settle: { PreToolUse: countWrites },
  stateFiles: [
    { path: "batches", holds: "Where the count of each agent's batch begins", keep: { days: 1 }, erase: true },
  ],
});

const nudging = lazy(() => import("./teammates/nudge.ts"));

const maxNudgesOf = ({ teammates }: Config): number => teammates?.maxNudges ?? 3;

export const teammates = defineFeature({
  name: "teammates",
  needs: ({ config }) => (maxNudgesOf(config) ? [{ event: "TeammateIdle" }] : []),
  on: {
    TeammateIdle: async (context) => (await nudging()).nudge(context, maxNudgesOf(context.config)),
  },
});
