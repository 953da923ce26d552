import { guard, on } from "../examples.ts";
import type { Hook } from "../model.ts";
import { defineRule, type Example } from "../rule.ts";

const twice = (second: object): Example => ({
  settings: {
    hooks: {
      PreToolUse: [
        {
          hooks: [
            { type: "command", command: guard },
            { type: "command", command: guard, ...second },
          ],
        },
      ],
    },
  },
});

export default defineRule({
  id: "duplicate-hook",
  severity: "warning",
  summary: "A hook is registered twice",
  faulty: twice({ async: true }),
  fixed: on("PreToolUse", guard),
  *file({ hooks }) {
    const seen = new Map<string, Hook>();
    for (const hook of hooks.filter(({ commandNode }) => commandNode)) {
      const { command, args, if: rule, async, onFailure } = hook.handler;
      const key = JSON.stringify([hook.name, hook.matcher || "*", command, args, rule]);
      const first = seen.get(key)?.handler;
      seen.set(key, hook);
      if (!first) continue;
      const differs = first.async !== async || first.onFailure !== onFailure;
      yield {
        at: hook.commandNode,
        message: `The same command stands earlier under ${hook.name}. It runs once${differs ? ', with the "async" and "onFailure" of this copy only' : ""}.`,
        fix: "Remove one copy.",
      };
    }
  },
});
