import { answering, beforeBash, denial } from "../examples.ts";
import { answersOf } from "../questions.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "continue-false",
  severity: "error",
  summary: "`continue: false` before a tool call does not stop the call",
  hosts: ["claude", "codex"],
  faulty: beforeBash(answering({ continue: false, stopReason: "No deploys" })),
  fixed: beforeBash(answering({ continue: false, stopReason: "No deploys", ...denial })),
  *hook(hook) {
    for (const said of hook.event === "PreToolUse" ? answersOf(hook) : []) {
      if (said.answer.continue !== false || said.answer.decision || said.specific.permissionDecision) continue;
      yield {
        at: said.place,
        message: '"continue": false does not refuse the call: the tool still runs.',
        fix: 'Also send a "permissionDecision" of "deny" inside "hookSpecificOutput".',
      };
    }
  },
});
