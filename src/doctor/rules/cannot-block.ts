import { events } from "../../contract/table.ts";
import { answering, guard, on } from "../examples.ts";
import { answersOf, exitOf, takesBlock } from "../questions.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "cannot-block",
  severity: "error",
  summary: "The hook refuses on an event that cannot be refused that way",
  faulty: on("PermissionRequest", guard, "Bash"),
  fixed: on(
    "PermissionRequest",
    answering({
      hookSpecificOutput: {
        hookEventName: "PermissionRequest",
        decision: { behavior: "deny", message: "Blocked: no deploys" },
      },
    }),
    "Bash",
  ),
  *hook(hook) {
    const { event } = hook;
    if (!event || takesBlock(event) || events[event].replacesHost || hook.handler.asyncRewake) return;
    const at = exitOf(hook, 2) ?? answersOf(hook).find(({ answer }) => answer.decision === "block")?.place;
    if (!at) return;
    if (event === "PermissionRequest")
      yield {
        at,
        message:
          "PermissionRequest ignores exit 2 and a top-level block: the prompt appears as if the hook had said nothing.",
        fix: 'Print "hookSpecificOutput" with "decision": {"behavior": "deny"}, or move the hook to PreToolUse.',
      };
    // On these two, exit 2 is a way to show the person a message.
    else if (!/^Session/.test(event) || !exitOf(hook, 2))
      yield {
        at,
        message: `${event} cannot be blocked: nothing stops, and the model reads nothing.`,
        fix: "Refuse on an event that comes before the action, such as PreToolUse or UserPromptSubmit.",
      };
  },
});
