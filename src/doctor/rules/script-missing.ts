import { basename, dirname } from "node:path";
import { hostNames } from "../../hosts/facts.ts";
import { nearest } from "../../lib/text/suggest.ts";
import { isTest } from "../code/shell-output.ts";
import { scripted } from "../examples.ts";
import type { Script } from "../model.ts";
import { namedScripts, placeOfScript, whenNotFound } from "../questions.ts";
import { defineRule } from "../rule.ts";
import { namesIn } from "../targets.ts";

/** The hook looks before it runs the script, or makes it first. */
const mayLack = ({ from, word }: Script): boolean =>
  from.invocations.some((other) =>
    [...other.words.slice(isTest(other.program) ? 1 : Infinity), ...other.writes].some(({ text }) =>
      word.text.startsWith(text),
    ),
  );

export default defineRule({
  id: "script-missing",
  severity: "error",
  summary: "The script does not exist",
  hosts: hostNames,
  faulty: scripted('"$CLAUDE_PROJECT_DIR"/gaurd.sh'),
  fixed: scripted(),
  *hook(hook) {
    for (const script of namedScripts(hook)) {
      const { path, certain, stats, interpreter } = script;
      if (!path || !certain || stats?.isFile() || (stats && interpreter) || mayLack(script) || /[*?]/.test(path))
        continue;
      const meant = nearest(basename(path), namesIn(dirname(path)));
      yield {
        at: placeOfScript(script),
        message: `${path} ${stats ? "is not a file" : "does not exist"}, so ${whenNotFound(hook, script)}.`,
        fix: meant && !stats ? `Did you mean ${meant}?` : "Restore the script, correct the path or remove the hook.",
      };
    }
  },
});
