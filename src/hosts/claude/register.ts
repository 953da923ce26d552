import type { EventName } from "../../contract/events.ts";
import type { Host, Subscription } from "../host.ts";

/** Before these, a hook that crashes or times out must not let the call through. */
const guarded = ["PreToolUse", "PreSkillShellCommand"];

export const entries: Host["entries"] = (subscriptions, handlerFor) =>
  Object.fromEntries(
    subscriptions
      .filter(({ dispensable }) => !dispensable)
      .map(({ event, tools, timeoutSeconds }) => {
        const handler = {
          ...handlerFor(event),
          timeout: timeoutSeconds,
          ...(guarded.includes(event) && { onFailure: "block" }),
        };
        return [event, [{ ...(tools && { matcher: tools.join("|") }), hooks: [handler] }]];
      }),
  );

const weekSeconds = 7 * 86_400;

/** Gates and held calls make the host wait on these. */
const slow: EventName[] = ["PreToolUse", "PermissionRequest", "Stop", "SubagentStop", "TaskCompleted", "TeammateIdle"];

const quick: EventName[] = [
  "SessionStart",
  "UserPromptSubmit",
  "PreSkillShellCommand",
  "PostToolUse",
  "PostToolUseFailure",
  "Notification",
  "SubagentStart",
  "StopFailure",
  "Interrupt",
];

/**
 * For entries that cannot follow the config, such as a plugin's. It leaves out the events on which any hook is noticed:
 * those of worktrees and compaction, and PostToolBatch, which costs a process for each batch.
 */
export const broadSubscriptions: readonly Subscription[] = [
  ...slow.map((event) => ({ event, timeoutSeconds: weekSeconds })),
  ...quick.map((event) => ({ event, timeoutSeconds: 300 })),
  { event: "SessionEnd", timeoutSeconds: 60 },
];
