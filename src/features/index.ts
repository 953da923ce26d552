import { lazy } from "../lib/memo.ts";
import type { Feature } from "../sdk/feature.ts";
import type { Declared } from "../store/retention.ts";
import approvals from "./approvals/index.ts";
import commands from "./commands/index.ts";
import { compaction, context, shortcuts } from "./context/index.ts";
import format from "./format/index.ts";
import gates from "./gates/index.ts";
import guard from "./guard/index.ts";
import hub from "./hub/index.ts";
import load from "./load/index.ts";
import log from "./log/index.ts";
import memory from "./memory/index.ts";
import { configWarnings, deferredMessages, postedTurns } from "./messages/index.ts";
import notify from "./notify/index.ts";
import recorder from "./recorder/index.ts";
import retention from "./retention/index.ts";
import secrets from "./secrets/index.ts";
import status from "./status/index.ts";
import { batch, teammates } from "./teams/index.ts";
import timeline, { checkpoint, savesBeforeCalls } from "./timeline/index.ts";
import userHooks from "./user-hooks/index.ts";
import worktrees from "./worktrees/index.ts";

const registry = lazy(async () => (await import("./tables.ts")).registry);

/** Every table and state file. */
export const declaredState = async (): Promise<Declared> => ({
  registry: await registry(),
  files: [
    ...(await import("../store/state-files.ts")).coreStateFiles,
    ...features.flatMap(({ stateFiles }) => stateFiles ?? []),
  ],
});

/** In the order in which they run. */
export const features: readonly Feature[] = [
  configWarnings,
  guard,
  timeline,
  secrets,
  userHooks,
  shortcuts,
  context,
  memory,
  format,
  commands,
  compaction,
  worktrees,
  batch,
  teammates,
  gates,
  checkpoint,
  approvals,
  savesBeforeCalls,
  status,
  load,
  notify,
  recorder,
  hub(registry),
  deferredMessages,
  postedTurns,
  log,
  retention(declaredState),
];
