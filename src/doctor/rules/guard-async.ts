import { events } from "../../contract/table.ts";
import { valueAt } from "../../lib/text/json-edit.ts";
import { beforeBash, guard } from "../examples.ts";
import { answersOf, refusalOf } from "../questions.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "guard-async",
  severity: "error",
  summary: "A guard runs in the background, where it cannot refuse",
  hosts: ["claude", "codex"],
  faulty: beforeBash({ command: guard, async: true }),
  fixed: beforeBash(guard),
  *hook(hook) {
    const { event, handler, node } = hook;
    if (!event || !Object.values(events[event].can).some(({ prevents }) => prevents)) return;
    // After a turn, waking the model with a failure is what `asyncRewake` is for.
    const field =
      handler.asyncRewake === true ? event === "PreToolUse" && "asyncRewake" : handler.async === true && "async";
    const announced = answersOf(hook).find(({ answer }) => answer.async === true);
    if ((!field && !announced) || !refusalOf(hook)) return;
    yield {
      at: field ? valueAt(node, field) : announced?.place,
      message: "The host does not wait for an async hook, so the action goes ahead before this one refuses it.",
      fix: `Remove "${field || "async"}".`,
    };
  },
});
