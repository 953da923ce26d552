import { canGive, events } from "../../contract/table.ts";
import { attempt } from "../../lib/errors.ts";
import { readText, statOf } from "../../lib/fs/files.ts";
import { isRecord } from "../../lib/text/text.ts";
import { operandsOf } from "../code/facts.ts";
import { on } from "../examples.ts";
import type { TextPosition } from "../model.ts";
import { placeOf, printsOf, runsOf } from "../questions.ts";
import { defineRule, type Example, type Report } from "../rule.ts";
import { locate } from "../scripts.ts";

const limit = 10_000;
const example = (lines: number): Example => ({
  ...on("SessionStart", 'cat "$CLAUDE_PROJECT_DIR"/notes.md'),
  files: { "notes.md": "One more thing to know.\n".repeat(lines) },
});

export default defineRule({
  id: "context-too-long",
  severity: "warning",
  summary: "The context is over 10,000 characters, so the model gets only its start",
  faulty: example(500),
  fixed: example(1),
  *hook(hook, { env }) {
    if (!hook.event || !canGive(hook.event, "tellModel")) return;
    const tooLong = (at: TextPosition, what: string): Report => ({
      at,
      message: `${what} is over 10,000 characters, so the model gets only the first 2,000 and a path to the rest.`,
      fix: "Shorten it, put what matters first, and point to the rest.",
    });
    const isContext = events[hook.event].stdout === "context";
    for (const { place, answer, text, stream } of printsOf(hook)) {
      const context = isRecord(answer?.hookSpecificOutput)
        ? answer.hookSpecificOutput.additionalContext
        : isContext && !answer && text;
      if (stream === "stdout" && typeof context === "string" && context.length > limit)
        yield tooLong(place, "This text");
    }
    for (const run of isContext ? runsOf(hook) : []) {
      if (run.program !== "cat" || run.stdout !== "stdout" || !run.source.heard) continue;
      for (const operand of operandsOf(run)) {
        const { path = "" } = locate(operand, run.folder, run.source, hook.file, env);
        const size = statOf(path)?.size ?? 0;
        if (size > limit * 4 || (size > limit && (attempt(() => readText(path))?.length ?? 0) > limit))
          yield tooLong(placeOf(run), path);
      }
    }
  },
});
