import { hostNames } from "../../hosts/facts.ts";
import { leadingHole } from "../code/holes.ts";
import { beforeBash, scripted } from "../examples.ts";
import { inlineRuns, namedScripts, quote } from "../questions.ts";
import { defineRule } from "../rule.ts";

const personal = /^(\/Users\/|\/home\/|\/root\/|\/Volumes\/|\/mnt\/[a-z]\/|\/[a-z]\/Users\/|[A-Za-z]:[\\/])/;
const versioned =
  /\/(_npx\/[0-9a-f]+|(versions|Cellar|installs|node-versions|plugins\/cache)\/(?:[^/]+\/){0,2}v?\d+\.\d+[^/]*|fnm_multishells)\//;

export default defineRule({
  id: "machine-path",
  severity: "warning",
  summary: "A path exists only on one machine, or only until the next update",
  hosts: hostNames,
  faulty: { ...beforeBash("/Users/dana/app/guard.sh"), path: "settings.json" },
  fixed: scripted(),
  *hook(hook) {
    const { scope } = hook.file;
    const isShared = scope === "project" || scope === "plugin";
    const mayBeShared = isShared || scope === "unknown";
    const scripts = new Set(namedScripts(hook).map(({ word }) => word));
    for (const run of inlineRuns(hook).filter(({ program }) => program !== "echo")) {
      for (const word of [...run.words, ...run.writes]) {
        const at = run.source.place(word.at);
        const { name, rest = "" } = leadingHole(word.text) ?? {};
        // A dot folder in the home is where tools are installed, on anyone's machine.
        const inHome =
          name === "HOME" &&
          (scripts.has(word) || run.program === "cd") &&
          (/^\/(?!bin\/|go\/)\w/.test(rest) || (scope === "project" && rest.startsWith("/.claude/hooks/")));
        if (versioned.test(word.text))
          return yield {
            at,
            message: `${quote(word.text)} is in the folder of one version, so the hook fails once an update removes it.`,
            fix: "Use a path that outlives updates, or the program's name.",
          };
        if (mayBeShared && (inHome || personal.test(word.text)))
          return yield {
            at,
            message: `${quote(word.text)} is a path of one person's machine, so the hook fails for anyone else who gets this file.`,
            fix: `Start it from "${scope === "plugin" ? "${CLAUDE_PLUGIN_ROOT}" : "$CLAUDE_PROJECT_DIR"}", or keep the hook in your own settings.`,
          };
      }
    }
  },
});
