import { isAsync } from "../questions.ts";
import { defineRule, type Example } from "../rule.ts";
import { takesTool } from "../tools.ts";

const most = 5;
const example = (count: number): Example => ({
  settings: {
    hooks: {
      PreToolUse: [
        { hooks: Array.from({ length: count }, (_, index) => ({ type: "command", command: `true ${index}` })) },
      ],
    },
  },
});

export default defineRule({
  id: "too-many-hooks",
  severity: "warning",
  summary: "One tool call starts more than five hooks at once",
  faulty: example(most + 1),
  fixed: example(1),
  *file({ hooks, events: keys }) {
    for (const event of ["PreToolUse", "PostToolUse"]) {
      const waitedFor = hooks.filter(
        (hook) => hook.event === event && hook.kind === "command" && !hook.handler.if && !isAsync(hook),
      );
      for (const tool of ["Bash", "Edit", "Write", "Read"]) {
        const { size } = new Set(
          waitedFor
            .filter((hook) => takesTool(hook, tool))
            .map(({ handler }) => JSON.stringify([handler.command, handler.args])),
        );
        if (size <= most) continue;
        yield {
          at: keys.find(({ value }) => value === event),
          message: `Each ${tool} call starts ${size} programs on ${event}, and waits for them all.`,
          fix: 'Narrow them with "matcher" and "if", or run them from one program. `tenterhook cost` measures each.',
        };
        break;
      }
    }
  },
});
