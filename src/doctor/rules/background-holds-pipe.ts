import type { Sink } from "../code/facts.ts";
import { isTest } from "../code/shell-output.ts";
import { on } from "../examples.ts";
import { isAsync, lineOf, placeOf, quote, runsOf } from "../questions.ts";
import { defineRule } from "../rule.ts";

const isOpen = (sink: Sink | undefined): boolean => sink === "stdout" || sink === "stderr";

export default defineRule({
  id: "background-holds-pipe",
  severity: "warning",
  summary: "A background command keeps the hook's output open",
  faulty: on("SessionStart", "sleep 40 &"),
  fixed: on("SessionStart", "sleep 40 </dev/null >/dev/null 2>&1 &"),
  *hook(hook) {
    const runs = isAsync(hook) ? [] : runsOf(hook);
    if (runs.some(({ program }) => program === "wait")) return;
    const open = runs.find(
      (run) =>
        run.background &&
        run.source.heard &&
        (isOpen(run.stdout) || isOpen(run.stderr)) &&
        !isTest(run.program) &&
        !/^(afplay|paplay|aplay|say|osascript|notify-send|true|echo|cd|)$/.test(run.program),
    );
    if (!open) return;
    yield {
      at: placeOf(open),
      message: `${quote(lineOf(open))} goes to the background with the hook's ${isOpen(open.stdout) ? "stdout" : "stderr"} still open. A recent Claude Code then waits a moment longer, and an older one until the command ends.`,
      fix: 'Add </dev/null >/dev/null 2>&1 before the &, or use "async": true.',
    };
  },
});
