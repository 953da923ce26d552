import type { Node } from "jsonc-parser";
import type { HandlerKind } from "../../contract/table.ts";
import { handlerFields } from "../../engine/validate.ts";
import { valueAt } from "../../lib/text/json-edit.ts";
import { didYouMean } from "../../lib/text/suggest.ts";
import { clip } from "../../lib/text/text.ts";
import { on } from "../examples.ts";
import { keysOf } from "../file.ts";
import { quote } from "../questions.ts";
import { defineRule, type Report } from "../rule.ts";

const notes = /^([_$/#]|x-|(description|name|id|comment|note|label|title|lintIgnore)$|rewake)/;
const groupFields = ["matcher", "hooks"];

const hints: Record<string, string> = {
  matcher: 'Move it up, beside the group\'s "hooks".',
  cwd: "Start the command with `cd`.",
  env: 'Set the variable in the command, or under the top-level "env".',
  enabled: "Remove the entry to turn it off.",
  disabled: "Remove the entry to turn it off.",
  blocking: "A hook blocks by exiting 2.",
  background: 'Use "async".',
  run_in_background: 'Use "async".',
};

function* unknownKeys(node: Node, known: string[], where: string): Iterable<Report> {
  for (const key of keysOf(node).filter(({ value }) => !known.includes(value) && !notes.test(value))) {
    const name: string = key.value;
    const filters = /^(match|tool|if$|pattern|path|file|filter|condition|when)/i.test(name);
    const belongsInside =
      where === "group" && Object.hasOwn(handlerFields.command, name) && "Move it into each handler.";
    const hint =
      (Object.hasOwn(hints, name) && hints[name]) || belongsInside || didYouMean(clip(name, 60), known).trim();
    yield {
      at: key,
      message: `Claude Code ignores ${quote(name)} on a ${where}${filters ? ", so it filters nothing" : ""}.`,
      fix: hint || (filters ? 'Filter with the group\'s "matcher" and the handler\'s "if".' : "Remove it."),
    };
  }
}

export default defineRule({
  id: "ignored-field",
  severity: "warning",
  summary: "The host ignores this field",
  hosts: ["claude", "codex", "gemini", "copilot"],
  faulty: on("SessionStart", { command: "echo Welcome", once: true }),
  fixed: on("SessionStart", "echo Welcome", "startup"),
  *group({ file, node }) {
    if (file.dialect.name === "claude" && valueAt(node, "hooks")) yield* unknownKeys(node, groupFields, "group");
  },
  *hook(hook) {
    const { file, node, group, handler, kind, name } = hook;
    const ignored = (field: string, why: string, fix = "Remove it."): Report[] =>
      handler[field]
        ? [{ at: valueAt(node, field), message: `${file.dialect.title} ignores "${field}"${why}.`, fix }]
        : [];
    if (file.dialect.name !== "claude") {
      yield* ignored(
        "if",
        ", so the hook runs for every call that its matcher takes",
        "Test the call inside the hook.",
      );
      if (handler.command)
        yield* ignored("args", ", so the command runs with no arguments", 'Put the arguments in "command".');
      if (file.dialect.name !== "codex") yield* ignored("async", ", and waits for the hook");
      return;
    }
    if (node === group.node || !Object.hasOwn(handlerFields, kind)) return;
    yield* unknownKeys(node, ["type", ...Object.keys(handlerFields[kind as HandlerKind])], `${kind} handler`);
    yield* ignored(
      "once",
      " outside a skill, so the hook runs every time",
      "Remove it, and narrow the matcher or keep a marker file.",
    );
    if (handler.onFailure !== "block" || kind === "prompt" || kind === "agent") return;
    if (handler.async === true) yield* ignored("onFailure", " on an async hook");
    else if (/^(Stop|SubagentStop|TaskCompleted|TeammateIdle)$/.test(name)) yield* ignored("onFailure", ` on ${name}`);
  },
});
