import { on } from "../examples.ts";
import { answersOf } from "../questions.ts";
import { defineRule } from "../rule.ts";

const context = JSON.stringify({ hookSpecificOutput: { hookEventName: "SubagentStop", additionalContext: "Noted." } });

export default defineRule({
  id: "subagent-report-lost",
  severity: "warning",
  summary: "Context on SubagentStop makes the subagent answer again, in place of its report",
  faulty: on("SubagentStop", `grep -q '"stop_hook_active":true' || echo '${context}'`),
  fixed: on("SubagentStop", "cat >> subagents.log"),
  *hook(hook) {
    const said = hook.event === "SubagentStop" && answersOf(hook).find(({ specific }) => specific.additionalContext);
    if (!said) return;
    yield {
      at: said.place,
      message:
        "This context goes to the subagent and gives it another turn, so the parent gets that reply in place of the report.",
      fix: "Print nothing here. To tell the parent something, use PostToolUse on Agent.",
    };
  },
});
