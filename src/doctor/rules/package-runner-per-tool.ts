import { hostNames } from "../../hosts/facts.ts";
import { beforeBash } from "../examples.ts";
import { runsPackage } from "../programs.ts";
import { isPerTool, lineOf, placeOf, quote, runsOf } from "../questions.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "package-runner-per-tool",
  severity: "warning",
  summary: "`npx` or its like runs on every tool call",
  hosts: hostNames,
  faulty: beforeBash("npx -y some-guard@latest"),
  fixed: {
    ...beforeBash('"$CLAUDE_PROJECT_DIR"/node_modules/.bin/some-guard'),
    files: { "node_modules/.bin/some-guard": "" },
  },
  *hook(hook) {
    // In a script, a runner behind a condition may be a rare fallback.
    const run = isPerTool(hook) && runsOf(hook).find((one) => runsPackage(one) && (!one.source.script || !one.branch));
    if (!run) return;
    yield {
      at: placeOf(run),
      message: `${quote(lineOf(run))} looks its package up each time the hook fires, which slows every matching tool call, and may download it.`,
      fix: 'Install the package and run its program directly, as in "$CLAUDE_PROJECT_DIR"/node_modules/.bin/.',
    };
  },
});
