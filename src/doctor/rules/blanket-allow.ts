import { isRecord } from "../../lib/text/text.ts";
import { beforeBash, guard } from "../examples.ts";
import { answersOf, type PrintedAnswer } from "../questions.ts";
import { defineRule } from "../rule.ts";
import { takesTool } from "../tools.ts";

const allows = ({ answer, specific }: PrintedAnswer, event: string): boolean =>
  event === "PreToolUse"
    ? answer.decision === "approve" || specific.permissionDecision === "allow"
    : isRecord(specific.decision) && specific.decision.behavior === "allow";

const allow = JSON.stringify({ hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "allow" } });

export default defineRule({
  id: "blanket-allow",
  severity: "warning",
  summary: "The hook approves whatever it does not refuse",
  faulty: beforeBash(`${guard}; echo '${allow}'`),
  fixed: beforeBash(guard),
  *hook(hook) {
    const { event, handler } = hook;
    if ((event !== "PreToolUse" && event !== "PermissionRequest") || handler.if) return;
    const said = answersOf(hook).find(
      (answer) => answer.byDefault && (answer.source.launch?.by.byDefault ?? true) && allows(answer, event),
    );
    if (!said) return;
    const risky = ["Bash", "Write", "Edit", "WebFetch"].filter((tool) => takesTool(hook, tool));
    const eatsQuestions =
      takesTool(hook, "AskUserQuestion") &&
      event === "PermissionRequest" &&
      !said.source.text.includes("AskUserQuestion");
    if (!risky.length && !eatsQuestions) return;
    yield {
      at: said.place,
      message: `This answers "allow" by default, which skips the permission prompt for every ${risky.join(", ") || "matching"} call that the hook does not refuse.${eatsQuestions ? " It also answers AskUserQuestion, so the person never sees the question." : ""}`,
      fix: "To raise no objection, print nothing. Allow only the calls that you have recognised.",
    };
  },
});
