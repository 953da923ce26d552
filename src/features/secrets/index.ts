// Masking keeps secrets' values out of what the model reads.
// filter.ts replaces each known value and format (lib/secrets/) in an output with a mask that names its source; finder.ts
// leaves out what is made up for a test. write-back.ts keeps a mask from taking the real value's place in a file.
// What the guard stops before a call is in guard/exposure.ts and guard/secrets/.

import type { Config } from "../../config/types.ts";
import { lazy } from "../../lib/memo.ts";
import { stringsIn } from "../../lib/text/text.ts";
import { callEnds } from "../../sdk/ended.ts";
import { defineFeature } from "../../sdk/feature.ts";
import { findSecretFiles } from "../guard/api.ts";
import { isFollowed, onlyLooks } from "../timeline/api.ts";
import { wasShownMask } from "./shown.ts";

const writeBack = lazy(() => import("./write-back.ts"));
const filter = lazy(() => import("./filter.ts"));

const isOn = (config: Config): boolean => config.masking?.enabled !== false;

export default defineFeature({
  name: "secrets",
  needs: ({ config }) => (isOn(config) ? [{ event: "PreToolUse" }, ...callEnds(20_000)] : []),
  onFailure: "ask",
  on: {
    async PreToolUse(context) {
      const { call } = context;
      if (call.kind === "read" || call.kind === "other") return undefined;
      const typed = (): boolean => stringsIn(call.input).some((text) => text.includes("[masked:"));
      return (wasShownMask(context) || typed()) && !onlyLooks(call)
        ? (await writeBack()).refuseWriteBack(context)
        : undefined;
    },
  },
  async after(context) {
    const mayHaveWritten = wasShownMask(context) && isFollowed(context) && !onlyLooks(context.call);
    return mayHaveWritten ? (await writeBack()).undoWriteBack(context) : undefined;
  },
  filter: async (context) => (isOn(context.config) ? (await filter()).maskOutput(context) : undefined),
  watch: {
    // While the tool runs.
    PreToolUse: (context) => context.resident && isOn(context.config) && findSecretFiles(context),
  },
  stateFiles: [
    { path: "masked", holds: "Which sessions were shown a mask", keep: { days: 30 }, erase: "unless in use" },
  ],
});
