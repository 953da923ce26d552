import { events } from "../../contract/table.ts";
import { on } from "../examples.ts";
import { installs } from "../programs.ts";
import { inlineRuns, isAsync, lineOf, placeOf, printsOf, quote } from "../questions.ts";
import { defineRule } from "../rule.ts";

const progress = /\b(sav(ed|ing)|back(ed|ing) up|compacting|starting|running|done|complete[d]?|triggered)\b/i;
const instructs = /preserve|keep|remember|include|summar|focus/i;

export default defineRule({
  id: "stray-context",
  severity: "warning",
  summary: "Output that is not meant for the model ends up in its context or in the summary prompt",
  faulty: on("PreCompact", "echo Backup saved"),
  fixed: on("PreCompact", "echo Keep the list of open bugs."),
  *hook(hook) {
    const kind = hook.event && !isAsync(hook) && events[hook.event].stdout;
    const fix = "Send it to stderr or to a log.";
    if (kind === "summaryPrompt") {
      const said = printsOf(hook).find(
        ({ stream, answer, text, exitAfter }) =>
          stream === "stdout" &&
          exitAfter !== 2 &&
          (answer ? !("decision" in answer) && text !== "{}" : progress.test(text) && !instructs.test(text)),
      );
      if (said)
        yield {
          at: said.place,
          message: `All that a PreCompact hook prints, JSON too, becomes an instruction for the summary, and so does ${quote(said.text)}.`,
          fix,
        };
    }
    const noisy =
      kind === "context" &&
      inlineRuns(hook).find(
        (run) =>
          installs(run) &&
          run.stdout === "stdout" &&
          run.source.heard &&
          !/ (-q|-s|--quiet|--silent)\b/.test(lineOf(run)),
      );
    if (noisy)
      yield {
        at: placeOf(noisy),
        message: `The stdout of a ${hook.event} hook becomes context, so the model reads the log of ${quote(lineOf(noisy))}.`,
        fix,
      };
  },
});
