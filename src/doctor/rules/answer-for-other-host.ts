import type { HostName } from "../../hosts/facts.ts";
import { answering, denial, inGemini, on } from "../examples.ts";
import type { Hook } from "../model.ts";
import { answersOf, exitOf, type PrintedAnswer, quote, refusesIn } from "../questions.ts";
import { defineRule } from "../rule.ts";

type Fault = [message: string, fix: string] | undefined;

const codexKeys = /^(continue|stopReason|decision|reason|systemMessage|suppressOutput|hookSpecificOutput)$/;

const faults: Partial<Record<HostName, (said: PrintedAnswer, hook: Hook) => Fault>> = {
  codex(said, { event, handler }) {
    const { answer, specific } = said;
    if (event !== "PreToolUse" || handler.onFailure === "block") return undefined;
    const stray = Object.keys(answer).find(
      (key) => !codexKeys.test(key) || (key === "suppressOutput" && answer[key] === true),
    );
    if (specific.permissionDecision === "ask")
      return ['Codex cannot ask, so on "ask" the call runs.', 'Answer "deny", with a reason.'];
    if (stray) return [`Codex drops an answer that holds ${quote(stray)}, and the call runs.`, "Remove that key."];
    if (answer.decision === "deny") return ['Codex knows no top-level "deny", so the call runs.', 'Write "block".'];
    if (refusesIn(said) && !answer.reason && !specific.permissionDecisionReason)
      return ["Codex drops a refusal that has no reason, and the call runs.", "Add a reason."];
    return undefined;
  },
  gemini({ answer, specific }, { event }) {
    if (answer.decision === "ask")
      return ['On "ask", a headless Gemini CLI hangs.', 'Answer "deny" where nobody may be at the terminal.'];
    if (/^(deny|ask)$/.test(String(specific.permissionDecision)) && !answer.decision)
      return [
        'Gemini CLI ignores "permissionDecision", so the call runs.',
        'Print {"decision": "deny", "reason": "…"}.',
      ];
    if (specific.updatedInput && !specific.tool_input)
      return ['Gemini CLI ignores "updatedInput".', 'Call it "tool_input".'];
    return event === "PreToolUse" && specific.additionalContext
      ? ["Gemini CLI drops context before a tool.", "Send it on AfterTool."]
      : undefined;
  },
  copilot({ answer, specific }, { event, name }) {
    if (answer.permissionDecision || answer.additionalContext) return undefined;
    if (event === "PreToolUse" && answer.decision && !specific.permissionDecision)
      return [
        'Copilot CLI ignores "decision" before a tool, so the call runs.',
        'Print {"permissionDecision": "deny"}.',
      ];
    const flatOnly = /^[a-z]/.test(name)
      ? (specific.permissionDecision ?? specific.additionalContext)
      : event !== "PreToolUse" && specific.additionalContext;
    return flatOnly
      ? [`On ${name}, Copilot CLI ignores what is inside "hookSpecificOutput".`, "Put the fields at the top level."]
      : undefined;
  },
  cursor: ({ answer }, { name }) =>
    name === "preToolUse" && answer.permission === "ask"
      ? ['Cursor does not enforce "ask" on preToolUse.', "Ask on beforeShellExecution or beforeMCPExecution."]
      : undefined,
};

export default defineRule({
  id: "answer-for-other-host",
  severity: "error",
  summary: "The answer has a shape that this host does not obey",
  hosts: ["codex", "gemini", "copilot", "cursor"],
  faulty: inGemini(on("BeforeTool", answering(denial))),
  fixed: inGemini(on("BeforeTool", answering({ decision: "deny", reason: "No deploys" }))),
  *hook(hook) {
    const { name } = hook.file.dialect;
    // A script that names its host may choose its answer by it.
    for (const said of answersOf(hook).filter(
      ({ source }) => !source.script || !new RegExp(`${name}_|["']${name}["']`, "i").test(source.text),
    )) {
      const [message, fix] = faults[name]?.(said, hook) ?? [];
      if (message && fix)
        yield { at: said.place, message, fix, severity: said.answer.decision === "ask" ? "warning" : undefined };
    }
    const exit = name === "copilot" && hook.event === "Stop" && exitOf(hook, 2);
    if (exit)
      yield {
        at: exit,
        message: "Exit 2 does not refuse a stop in Copilot CLI.",
        fix: 'Print {"decision": "block", "reason": "…"}.',
      };
  },
});
