import type { Host } from "../host.ts";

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
