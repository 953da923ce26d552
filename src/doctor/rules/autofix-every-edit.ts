import { on } from "../examples.ts";
import { fixesLint, toolLine } from "../programs.ts";
import { placeOf, quote, runsOf } from "../questions.ts";
import { defineRule } from "../rule.ts";
import { takesTool } from "../tools.ts";

export default defineRule({
  id: "autofix-every-edit",
  severity: "warning",
  summary: "A linter's fixes run after each edit, and can undo work in progress",
  faulty: on("PostToolUse", "ruff check --fix .", "Edit|Write"),
  fixed: on("PostToolUse", "ruff format .", "Edit|Write"),
  *hook(hook) {
    const run =
      hook.event === "PostToolUse" &&
      (takesTool(hook, "Edit") || takesTool(hook, "Write")) &&
      runsOf(hook).find(fixesLint);
    if (!run) return;
    yield {
      at: placeOf(run),
      message: `${quote(toolLine(run))} applies lint fixes after every edit. A fix can undo work in progress, such as by removing an import before the next edit uses it.`,
      fix: "Only format after an edit, and apply lint fixes once, on Stop.",
    };
  },
});
