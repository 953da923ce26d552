import { join, resolve } from "node:path";
import { dirsOf, type Env } from "../../lib/dirs.ts";
import type { Host } from "../host.ts";

export const claudeConfigDir = (env: Env): string =>
  resolve(env.CLAUDE_CONFIG_DIR || join(dirsOf(env).home, ".claude"));

export const settingsFile: Host["settingsFile"] = (scope, env, root) =>
  join(scope === "user" ? claudeConfigDir(env) : join(root, ".claude"), "settings.json");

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
