import type { Feature } from "../sdk/feature.ts";
import approvals from "./approvals/index.ts";
import commands from "./commands/index.ts";
import compaction from "./context/compaction/index.ts";
import context from "./context/index.ts";
import shortcuts from "./context/shortcuts/index.ts";
import format from "./format/index.ts";
import gates from "./gates/index.ts";
import guard from "./guard/index.ts";
import hub from "./hub/index.ts";
import load from "./load/index.ts";
import log from "./log/index.ts";
import memory from "./memory/index.ts";
import notices from "./messages/config-warnings.ts";
import later from "./messages/tell-deferred.ts";
import posts from "./messages/turns.ts";
import notify from "./notify/index.ts";
import recorder from "./recorder/index.ts";
import status from "./status/index.ts";
import { batch, teammates } from "./teams/index.ts";
import checkpoint from "./timeline/index.ts";
import custom from "./user-hooks/index.ts";
import worktrees from "./worktrees/index.ts";

/** In the order in which they run. */
export const features: readonly Feature[] = [
  notices,
  guard,
  custom,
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
  status,
  load,
  notify,
  recorder,
  hub,
  later,
  posts,
  log,
];
