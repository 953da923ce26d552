import { canGive, events } from "../../contract/table.ts";
import { isTest } from "../code/shell-output.ts";
import { on } from "../examples.ts";
import { isChecker } from "../programs.ts";
import { inlineRuns, isAsync, isProse, lineOf, mayAnswer, placeOf, printsOf, quote, takesBlock } from "../questions.ts";
import { defineRule } from "../rule.ts";

const addressed = /warn|remind|remember|please|don't|do not|must|should|consider|make sure|forget|block|⚠/i;

export default defineRule({
  id: "output-unread",
  severity: "error",
  summary: "Words or a check's report are printed where nobody reads them",
  faulty: on("PostToolUse", "echo 'Remember to run the tests.'", "Bash"),
  fixed: on(
    "PostToolUse",
    `echo '${JSON.stringify({ hookSpecificOutput: { hookEventName: "PostToolUse", additionalContext: "Remember to run the tests." } })}'`,
    "Bash",
  ),
  *hook(hook) {
    const { event } = hook;
    if (!event || isAsync(hook)) return;
    const { stdout } = events[event];
    const toModel = canGive(event, "tellModel")
      ? 'For the model, print JSON with "additionalContext" inside "hookSpecificOutput"'
      : "Give the model its text on SessionStart or UserPromptSubmit";
    const fix = `${takesBlock(event) ? "To object, print to stderr and exit 2. " : ""}${toModel}. For the person, use ${canGive(event, "tellUser") ? '"systemMessage"' : "a desktop notification"}.`;
    const silent = !mayAnswer(hook);
    const runs = inlineRuns(hook).filter(({ source }) => source.heard);

    const report = runs.find(
      (run) => isChecker(run) && (run.pipelineEnd ?? run.stdout) === "stdout" && run.status === "lost",
    );
    if (report && silent && !stdout)
      return yield {
        at: placeOf(report),
        message: `The report of ${quote(lineOf(report))} goes to stdout and its exit status is lost. ${event} shows plain stdout to nobody, so the model never learns of a failure.`,
        fix,
      };

    const unread = printsOf(hook).filter(
      (print) =>
        isProse(print) &&
        (print.stream === "stdout"
          ? !stdout && (silent || print.exitAfter === 0) && print.exitAfter !== 2
          : print.exitAfter === 0 && addressed.test(print.text)),
    );
    // In a script, a line of progress is a log for whoever runs it by hand.
    const lost =
      unread.find(({ text, source }) => addressed.test(text) && (!source.script || silent)) ??
      unread.find(({ source }) => !source.script && silent);
    if (lost && lost.exitAfter !== 1) {
      const onlyTalks = runs.every(
        ({ program }) => /^(echo|printf|cat|true|exit|jq)$/.test(program) || isTest(program),
      );
      const where = lost.stream === "stdout" ? `plain stdout on ${event}` : "the stderr of a hook that exits 0";
      return yield {
        at: lost.place,
        severity: !lost.source.script && (onlyTalks || addressed.test(lost.text)) ? undefined : "warning",
        message: `${quote(lost.text)} reaches nobody: the host gives ${where} neither to the model nor to the person.`,
        fix,
      };
    }
    const last = runs.findLast(({ stdout: sink, program }) => sink === "stdout" && !/^(true|exit|:)$/.test(program));
    if (last && silent && !stdout && /^(cat \S+\.(md|txt)$|git (status|diff|log)\b(?!.*--quiet))/.test(lineOf(last)))
      yield {
        at: placeOf(last),
        message: `The output of ${quote(lineOf(last))} reaches nobody: the host gives plain stdout on ${event} neither to the model nor to the person.`,
        fix,
      };
  },
});
