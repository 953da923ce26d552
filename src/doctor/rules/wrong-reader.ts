import { canGive, events } from "../../contract/table.ts";
import { answering, beforeBash } from "../examples.ts";
import { answersOf, isAsync, quote } from "../questions.ts";
import { defineRule } from "../rule.ts";

const instruction =
  /^\W*(use|run|you (must|should|need)|remember|reminder|do not|don't|always|never|make sure|prefer|before (you|finishing|committing))\b/i;

export default defineRule({
  id: "wrong-reader",
  severity: "warning",
  summary: "An instruction for the model is sent as `systemMessage`, which only the person sees",
  faulty: beforeBash(answering({ systemMessage: "Use the staging script instead" })),
  fixed: beforeBash(
    answering({
      hookSpecificOutput: { hookEventName: "PreToolUse", additionalContext: "Use the staging script instead" },
    }),
  ),
  *hook(hook) {
    const { event } = hook;
    if (!event || isAsync(hook) || events[event].stdout === "summaryPrompt") return;
    for (const { place, answer, specific } of answersOf(hook)) {
      const text = answer.systemMessage;
      if (typeof text !== "string" || answer.reason || specific.additionalContext || specific.permissionDecisionReason)
        continue;
      if (!canGive(event, "tellUser"))
        yield {
          at: place,
          message: `${event} shows "systemMessage" to nobody.`,
          fix: "Send it on an event that shows it, such as Stop, or use a desktop notification.",
        };
      else if (instruction.test(text) && !/[ `]\/\w/.test(text))
        yield {
          at: place,
          message: `${quote(text)} is sent as "systemMessage", which only the person sees. The model never reads it.`,
          fix: 'For the model, use "additionalContext" inside "hookSpecificOutput".',
        };
    }
  },
});
