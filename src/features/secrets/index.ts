// Masking keeps secrets' values out of what the model reads.
// filter.ts replaces each known value and format (lib/secrets/) in an output with a mask that names its source; finder.ts
// leaves out what is made up for a test. What the guard stops before a call is in guard/exposure.ts.

import type { Config } from "../../config/types.ts";
import { lazy } from "../../lib/memo.ts";
import { callEnds } from "../../sdk/ended.ts";
import { defineFeature } from "../../sdk/feature.ts";
import { findSecretFiles } from "../guard/api.ts";

const filter = lazy(() => import("./filter.ts"));

const isOn = (config: Config): boolean => config.masking?.enabled !== false;

export default defineFeature({
  name: "secrets",
  needs: ({ config }) => (isOn(config) ? callEnds(20_000) : []),
  filter: async (context) => (isOn(context.config) ? (await filter()).maskOutput(context) : undefined),
  watch: {
    // While the tool runs.
    PreToolUse: (context) => context.resident && isOn(context.config) && findSecretFiles(context),
  },
  stateFiles: [
    { path: "masked", holds: "Which sessions were shown a mask", keep: { days: 30 }, erase: "unless in use" },
  ],
});
