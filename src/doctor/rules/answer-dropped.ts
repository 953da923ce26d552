import type { EventName } from "../../contract/events.ts";
import { checkOutput } from "../../engine/output.ts";
import { isRecord } from "../../lib/text/text.ts";
import { hasHole } from "../code/holes.ts";
import { answering, beforeBash, denial } from "../examples.ts";
import { answersOf, printsOf, takesBlock } from "../questions.ts";
import { defineRule } from "../rule.ts";

/** The answer without what is only known at run time. */
function certainPart(value: Record<string, unknown>, event: EventName): Record<string, unknown> {
  const standIns: Record<string, unknown> = { hookEventName: event, behavior: "deny", worktreePath: "/" };
  const entries = Object.entries(value).map(([key, inner]) => {
    if (isRecord(inner)) return [key, certainPart(inner, event)];
    return [key, typeof inner === "string" && hasHole(inner) ? standIns[key] : inner];
  });
  return Object.fromEntries(entries);
}

export default defineRule({
  id: "answer-dropped",
  severity: "error",
  summary: "The hook prints JSON that fails the host's validation",
  faulty: beforeBash(answering({ decision: "deny", reason: "No deploys" })),
  fixed: beforeBash(answering(denial)),
  *hook(hook) {
    const { event } = hook;
    if (!event) return;
    const result =
      hook.handler.onFailure === "block"
        ? "The host counts that as a failure, and blocks."
        : "The host drops the whole answer and goes ahead.";
    for (const { place, answer, specific } of answersOf(hook)) {
      const checked = checkOutput(event, certainPart(answer, event));
      if (!("fault" in checked) || (typeof specific.decision === "string" && hasHole(specific.decision))) continue;
      const fix =
        answer.decision === "allow"
          ? "To raise no objection, print nothing."
          : answer.decision === "deny" && takesBlock(event)
            ? 'Write "decision": "block", or on PreToolUse a "permissionDecision" of "deny" inside "hookSpecificOutput".'
            : "Correct that field. `tenterhook simulate` shows what the host makes of the answer.";
      yield { at: place, message: `This answer is invalid: ${checked.fault} ${result}`, fix };
    }
    for (const { place, stream, malformed, exitAfter } of printsOf(hook)) {
      if (malformed && stream === "stdout" && exitAfter !== 2)
        yield {
          at: place,
          message: `What this prints is not valid JSON. ${result}`,
          fix: "Put the JSON in single quotes, or build it with jq -n.",
        };
    }
  },
});
