import type { Section } from "../config/section.ts";
import { sections as schedules } from "../runs/config.ts";
import { sections as approvals } from "./approvals/config.ts";
import { sections as commands } from "./commands/config.ts";
import { sections as compaction } from "./context/compaction/config.ts";
import { sections as context } from "./context/config.ts";
import { sections as shortcuts } from "./context/shortcuts/config.ts";
import { sections as format } from "./format/config.ts";
import { sections as gates } from "./gates/config.ts";
import { sections as guard } from "./guard/config.ts";
import { sections as hub } from "./hub/config.ts";
import { sections as load } from "./load/config.ts";
import { sections as memory } from "./memory/config.ts";
import { sections as notify } from "./notify/config.ts";
import { sections as masking } from "./secrets/config.ts";
import { sections as batch } from "./teams/batch/config.ts";
import { sections as teammates } from "./teams/teammates/config.ts";
import { sections as checkpoint } from "./timeline/config.ts";
import { sections as worktrees } from "./worktrees/config.ts";

/** Every key of the config. Apart from the features, so that a verdict never waits for the schemas to load. */
export const sections: readonly Section[] = [
  guard,
  masking,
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
  load,
  notify,
  hub,
  schedules,
].flat();
