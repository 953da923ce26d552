import { on } from "../examples.ts";
import { isChecker, toolLine } from "../programs.ts";
import { inlineRuns, isAsync, lineOf, mayAnswer, placeOf, quote, takesBlock } from "../questions.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "check-cannot-block",
  severity: "warning",
  summary: "A failing check exits 1, so the model never hears of it",
  faulty: on("PostToolUse", "npm test", "Edit|Write"),
  fixed: on("PostToolUse", "npm test >&2 || exit 2", "Edit|Write"),
  *hook(hook) {
    const { event, handler } = hook;
    if (!event || !takesBlock(event) || isAsync(hook) || handler.onFailure === "block" || mayAnswer(hook)) return;
    // These exit 2 by themselves.
    const check = inlineRuns(hook).find(
      (run) =>
        isChecker(run) &&
        run.status === "passed" &&
        run.source.decides &&
        !/^(make|(vue-)?tsc)\b|type-?check|build/.test(toolLine(run)),
    );
    if (!check) return;
    yield {
      at: placeOf(check),
      message: `When ${quote(lineOf(check))} finds a fault it does not exit 2, so nothing is blocked and its report never reaches the model.`,
      fix: `End it with \`>&2 || exit 2\`${/Stop/.test(event) ? ", and let the model stop when stop_hook_active is true" : ""}.`,
    };
  },
});
