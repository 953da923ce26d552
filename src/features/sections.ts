import type { Section } from "../config/section.ts";
import { sections as approvals } from "./approvals/config.ts";
import { sections as batch } from "./batch/config.ts";
import { sections as gates } from "./gates/config.ts";
import { sections as load } from "./load/config.ts";
import { sections as memory } from "./memory/config.ts";
import { sections as notify } from "./notify/config.ts";
import { sections as schedules } from "./schedules/config.ts";
import { sections as teammates } from "./teammates/config.ts";

/** Every key of the config. Apart from the features, so that a verdict never waits for the schemas to load. */
export const sections: readonly Section[] = [
  memory,
  batch,
  teammates,
  gates,
  approvals,
  load,
  notify,
  schedules,
].flat();
