import { on } from "../examples.ts";
import { isAsync } from "../questions.ts";
import { defineRule } from "../rule.ts";

/** The events on which the person is shown a hook's error. */
const shownOn = /^(SessionStart|UserPromptSubmit|PreToolUse|PostTool\w+|Stop)$/;

export default defineRule({
  id: "spurious-failure",
  severity: "warning",
  summary: "The hook ends in `test && action`, so it fails whenever there is nothing to do",
  faulty: on("SessionStart", "[ -f NOTES.md ] && echo Read NOTES.md first."),
  fixed: on("SessionStart", "if [ -f NOTES.md ]; then echo Read NOTES.md first.; fi"),
  *hook(hook) {
    if (!shownOn.test(hook.name) || isAsync(hook)) return;
    for (const source of hook.sources) {
      if (source.endsInTest === undefined || !source.decides) continue;
      const result =
        hook.handler.onFailure === "block"
          ? 'and "onFailure" blocks the action'
          : "which the host reports as a hook error";
      yield {
        at: source.place(source.endsInTest),
        message: `When its test is false, the hook exits 1, ${result}.`,
        fix: "Write it as `if …; then …; fi`.",
      };
    }
  },
});
