import { answering, beforeBash } from "../examples.ts";
import { answersOf } from "../questions.ts";
import { defineRule } from "../rule.ts";

const deferring = answering({ hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "defer" } });

export default defineRule({
  id: "defer-in-terminal",
  severity: "warning",
  summary: "A hook defers a call without checking that the run is headless",
  faulty: beforeBash(deferring),
  fixed: beforeBash(`if [ "$CLAUDE_CODE_SESSION_ATTENDED" = 0 ]; then ${deferring}; fi`),
  *hook(hook) {
    const said = answersOf(hook).find(
      ({ specific, source }) =>
        specific.permissionDecision === "defer" && !/CLAUDE_CODE_(SESSION_ATTENDED|ENTRYPOINT)/.test(source.text),
    );
    if (said)
      yield {
        at: said.place,
        message: 'A session in a terminal ignores "defer", so a pre-approved call just runs.',
        fix: 'Answer "ask" unless $CLAUDE_CODE_SESSION_ATTENDED is 0.',
      };
  },
});
