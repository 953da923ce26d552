import { matcherMatches } from "../../contract/matcher.ts";
import { events, type HandlerKind } from "../../contract/table.ts";
import { handlerFields } from "../../engine/validate.ts";
import { valueAt } from "../../lib/text/json-edit.ts";
import { on } from "../examples.ts";
import { quote } from "../questions.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "handler-not-run",
  severity: "error",
  summary: "The event does not run this type of handler",
  hosts: ["claude", "codex", "gemini", "cursor"],
  faulty: on("SessionStart", { type: "prompt", prompt: "This repo uses pnpm." }),
  fixed: on("SessionStart", "echo This repo uses pnpm."),
  *hook({ file: { dialect }, event, kind, node, matcher }) {
    const at = valueAt(node, "type");
    const fix =
      "Use a command handler. To give the model a text, print it from one on SessionStart or UserPromptSubmit.";
    if (dialect.name !== "claude") {
      if (
        kind === "command" ||
        (dialect.name === "cursor" && kind === "prompt") ||
        (dialect.name === "codex" && kind === "http")
      )
        return;
      yield {
        at,
        message: `${dialect.title} skips ${quote(kind)} handlers, so this one never runs.`,
        fix: "Use a command handler.",
      };
    } else if (!event || !Object.hasOwn(handlerFields, kind)) return;
    else if (!events[event].handlers.includes(kind as HandlerKind))
      yield { at, message: `${event} does not support ${kind} handlers, so this one never runs.`, fix };
    else if (event === "PermissionRequest" && kind === "prompt")
      yield {
        at,
        message: "PermissionRequest ignores a prompt handler's verdict, so the model call decides nothing.",
        fix: "Move it to PreToolUse.",
      };
    else if (event === "SessionStart" && kind === "mcp_tool" && matcherMatches(event, matcher, "startup"))
      yield {
        at,
        message: "MCP servers are not connected at launch, so this runs only after /clear or a compaction.",
        fix,
        severity: "warning",
      };
  },
});
