import { join } from "node:path";
import { statOf } from "../../lib/fs/files.ts";
import { scripted } from "../examples.ts";
import { namedScripts, placeOfScript, quote, whenNotFound } from "../questions.ts";
import { defineRule, insert } from "../rule.ts";

export default defineRule({
  id: "relative-path",
  severity: "warning",
  summary: "A script is reached by a relative path, which breaks when the folder changes",
  hosts: ["claude", "codex"],
  faulty: scripted("./guard.sh"),
  fixed: scripted(),
  *hook(hook) {
    const { scope, dialect, pluginRoot = "" } = hook.file;
    for (const script of namedScripts(hook).filter(({ anchor }) => anchor === "relative")) {
      const { word, from, by, stats } = script;
      const inPlugin = scope === "plugin" && statOf(join(pluginRoot, word.text))?.isFile();
      const base =
        dialect.name === "codex"
          ? "$(git rev-parse --show-toplevel)"
          : inPlugin
            ? "${CLAUDE_PLUGIN_ROOT}"
            : "$CLAUDE_PROJECT_DIR";
      const when = inPlugin
        ? "It is not looked for in the plugin, so"
        : dialect.name === "codex"
          ? "When Codex starts in a subfolder,"
          : "When that is not the project's, as after a `cd`,";
      const tested = from.invocations.some(
        (other) => other !== by && other.words.some(({ text }) => text === word.text),
      );
      const mechanical =
        (inPlugin || (stats && script.certain)) && !tested && !by.folder && /^[\w.]/.test(from.text.slice(word.at));
      const repair = mechanical ? insert(from, [word.at, `"${base}"/`]) : undefined;
      if (repair && "edits" in repair && repair.edits[0] && word.text.startsWith("./"))
        repair.edits[0].end = from.place(word.at + 2).offset;
      yield {
        at: placeOfScript(script),
        message: `${quote(word.text)} is a relative path, and hooks run in the session's current folder. ${when} it is not found and ${tested ? "the hook does nothing" : whenNotFound(hook, script)}.`,
        fix: `Start the path with "${base}"/.`,
        repair,
      };
    }
  },
});
