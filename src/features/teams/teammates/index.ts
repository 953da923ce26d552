import type { Config } from "../../../config/types.ts";
import { lazy } from "../../../lib/memo.ts";
import { defineFeature } from "../../../sdk/feature.ts";

const nudging = lazy(() => import("./nudge.ts"));

const maxNudgesOf = ({ teammates }: Config): number => teammates?.maxNudges ?? 3;

/** Keeps a teammate working while the shared task list holds unblocked work for it. */
export default defineFeature({
  name: "teammates",
  needs: ({ config }) => (maxNudgesOf(config) ? [{ event: "TeammateIdle" }] : []),
  on: {
    TeammateIdle: async (context) => (await nudging()).nudge(context, maxNudgesOf(context.config)),
  },
});
