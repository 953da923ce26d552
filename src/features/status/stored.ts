import * as v from "valibot";
import { type Stored, word } from "../../store/json.ts";
import type { Activity } from "./activity.ts";
import type { Signal } from "./signal.ts";
import type { SessionState } from "./table.ts";

const origin = {
  host: v.string(),
  session: v.string(),
  project: v.string(),
  branch: v.optional(v.string()),
  run: v.optional(v.string()),
  birth: v.optional(v.string()),
  pid: v.optional(v.number()),
};

/** A line of the journal. */
export const storedSignal: Stored<Signal> = v.intersect([
  v.object({ ...origin, at: v.number(), agent: v.optional(v.string()), presence: v.optional(v.string()) }),
  v.variant("is", [
    v.object({ is: v.picklist(["start", "seen", "prompt", "call", "answered", "agentDone", "quiet"]) }),
    v.object({ is: v.picklist(["wait", "reminder", "halt", "end"]), detail: v.string() }),
    v.object({ is: v.literal("stop"), subagents: v.array(v.string()), teammates: v.boolean(), commands: v.number() }),
    v.object({ is: v.literal("report"), state: word<SessionState>(), detail: v.string() }),
  ]),
]);

export const storedActivity: Stored<Activity> = v.object({
  ...origin,
  inTurn: v.boolean(),
  reported: v.optional(v.boolean()),
  agents: v.array(v.string()),
  waits: v.array(
    v.object({ agent: v.string(), detail: v.string(), presence: v.optional(v.string()), at: v.optional(v.number()) }),
  ),
  note: v.string(),
  since: v.number(),
  startedAt: v.number(),
  seenAt: v.number(),
  endedAt: v.number(),
});
