import { scripted } from "../examples.ts";
import { answersOf, exitOf, lineOf, ownSources, quote, refusesIn, takesBlock } from "../questions.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "refusal-swallowed",
  severity: "error",
  summary: "The command throws away the exit 2 of the guard that it runs",
  faulty: scripted('"$CLAUDE_PROJECT_DIR"/guard.sh || true'),
  fixed: scripted(),
  *hook(hook) {
    if (
      !hook.event ||
      !takesBlock(hook.event) ||
      exitOf(hook, 2) ||
      /set -\w*e|pipefail/.test(hook.sources[0]?.text ?? "")
    )
      return;
    for (const { launch, exits, script } of ownSources(hook)) {
      if (
        launch?.by.status !== "lost" ||
        script?.from.script ||
        /^(\.|source)$/.test(launch.by.program) ||
        launch.by.wrappers.some(({ name }) => name === "exec")
      )
        continue;
      if (!exits.some(({ code, onError }) => code === 2 && !onError) || answersOf(hook).some(refusesIn)) continue;
      return yield {
        message: `${quote(lineOf(launch.by))} refuses with exit 2, but what follows it replaces that status, so nothing is blocked.`,
        fix: "Make it the last command, with no pipe and no `|| true` after it.",
      };
    }
  },
});
