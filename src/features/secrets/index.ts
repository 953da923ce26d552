// Masking keeps secrets' values out of what the model reads.
// filter.ts replaces each known value and format (lib/secrets/) in an output with a mask that names its source; finder.ts
// leaves out what is made up for a test. write-back.ts keeps a mask from taking the real value's place in a file.
// mentions.ts refuses a mentioned file that could not be masked, and records.ts masks the host's own copies of outputs.
// What the guard stops before a call is in guard/exposure.ts and guard/secrets/.

import type { Config } from "../../config/types.ts";
import { logFailure } from "../../lib/log.ts";
import { lazy } from "../../lib/memo.ts";
import { stringsIn } from "../../lib/text/text.ts";
import type { Call } from "../../sdk/call.ts";
import { callEnds } from "../../sdk/ended.ts";
import { defineFeature, type FeatureContext, probeSession } from "../../sdk/feature.ts";
import { findSecretFiles } from "../guard/api.ts";
import { onlyLooks } from "../timeline/api.ts";
import { wasShownMask } from "./shown.ts";

const writeBack = lazy(() => import("./write-back.ts"));
const filter = lazy(() => import("./filter.ts"));
const mentions = lazy(() => import("./mentions.ts"));
const openFiles = lazy(() => import("./open-files.ts"));
const pushed = lazy(() => import("./pushed.ts"));
const records = lazy(() => import("./records.ts"));

const isOn = (config: Config): boolean => config.masking?.enabled !== false;

async function trapFailures(context: FeatureContext<"SessionStart" | "PreToolUse">): Promise<void> {
  if (isOn(context.config) && context.session.id !== probeSession)
    await context.trapFailures().catch(logFailure(context.dirs, "secrets"));
}

const maskRecords = async (context: FeatureContext<"Stop" | "SessionEnd">): Promise<void> =>
  isOn(context.config) ? (await records()).maskRecords(context).catch(logFailure(context.dirs, "secrets")) : undefined;

/** It goes by the word, so that no other line is followed a second time. */
const mayPush = (call: Call): boolean => call.kind === "shell" && call.command.includes("push");

const hostExitMs = 2000;

const events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "Stop", "SessionEnd"] as const;

export default defineFeature({
  name: "secrets",
  needs: ({ config }) => (isOn(config) ? [...events.map((event) => ({ event })), ...callEnds(20_000)] : []),
  onFailure: "ask",
  on: {
    SessionStart: trapFailures,
    async UserPromptSubmit(context) {
      const unmasked = isOn(context.config) && context.session.replaces !== "all";
      return unmasked && context.event.prompt?.includes("@") ? (await mentions()).refuseMentions(context) : undefined;
    },
    SessionEnd: maskRecords,
    async PreToolUse(context) {
      const { call, session } = context;
      if (call.kind === "shell" && session.replaces === "successes") await trapFailures(context);
      if (call.kind === "read" || call.kind === "other") return undefined;
      const typed = (): boolean => stringsIn(call.input).some((text) => text.includes("[masked:"));
      if (!(wasShownMask(context) || typed()) || onlyLooks(call)) return undefined;
      const refusal = await (await writeBack()).refuseWriteBack(context);
      if (refusal || session.replaces !== "successes" || !isOn(context.config)) return refusal;
      return (await openFiles()).refuseChangeOfOpenFile(context);
    },
  },
  async after(context) {
    const { call, config } = context;
    const mayHaveWritten = wasShownMask(context) && !onlyLooks(call);
    const replies = [
      mayHaveWritten ? await (await writeBack()).undoWriteBack(context) : [],
      isOn(config) && mayPush(call) ? await (await pushed()).reportPushed(context) : [],
    ];
    return replies.flatMap((reply) => reply ?? []);
  },
  filter: async (context) => (isOn(context.config) ? (await filter()).maskOutput(context) : undefined),
  watch: {
    SessionStart: async (context) => isOn(context.config) && (await records()).maskAbandonedRecords(context),
    Stop: maskRecords,
    SessionEnd(context) {
      // A host writes out what it has buffered as it exits.
      if (context.resident) setTimeout(maskRecords, hostExitMs, context).unref();
    },
    // While the tool runs.
    PreToolUse: (context) => context.resident && isOn(context.config) && findSecretFiles(context),
  },
  stateFiles: [
    {
      path: "exit-traps",
      holds: "What a failing command's shell runs, in a session without the mod",
      keep: { days: 30 },
      erase: "unless in use",
    },
    {
      path: "open-sessions",
      holds: "Where each open session's host keeps its files, to mask them if it is killed",
      keep: { days: 30 },
      erase: "unless in use",
    },
    {
      path: "masked",
      holds: "Which sessions were shown a mask, and in which files",
      keep: { days: 30 },
      erase: "unless in use",
    },
  ],
});
