import { hostNames } from "../../hosts/facts.ts";
import { shellQuote } from "../../lib/text/text.ts";
import { scripted } from "../examples.ts";
import { inlineRuns, namedScripts, placeOfScript, whenNotFound } from "../questions.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "script-not-executable",
  severity: "error",
  summary: "The script is run directly, but is not executable",
  hosts: hostNames,
  faulty: { ...scripted(), plain: true },
  fixed: scripted(),
  *hook(hook) {
    if (process.platform === "win32" || inlineRuns(hook).some(({ program }) => program === "chmod")) return;
    for (const script of namedScripts(hook)) {
      const { path, stats, interpreter } = script;
      if (!path || interpreter || !stats?.isFile() || stats.mode & 0o111) continue;
      yield {
        at: placeOfScript(script),
        message: `${path} is not executable, so it fails with "Permission denied" and ${whenNotFound(hook, script)}.`,
        fix: `Run chmod +x ${shellQuote(path)}, and commit the mode.`,
        repair: { makeExecutable: path },
      };
    }
  },
});
