import { leadingHole } from "../code/holes.ts";
import { scripted } from "../examples.ts";
import { quote, whenNotFound } from "../questions.ts";
import { defineRule, insert } from "../rule.ts";

const folders = /^(CLAUDE_(PROJECT_DIR|PLUGIN_ROOT|PLUGIN_DATA)|(COPILOT|CURSOR)_PROJECT_DIR|@git)$/;

export default defineRule({
  id: "unquoted-path",
  severity: "warning",
  summary: "The project's or the plugin's folder is not quoted",
  hosts: ["claude", "codex", "copilot", "cursor"],
  faulty: scripted("$CLAUDE_PROJECT_DIR/guard.sh"),
  fixed: scripted(),
  *hook(hook) {
    for (const source of hook.sources.filter(({ script }) => !script)) {
      const split = source.unquoted.filter(
        ({ text, program }) => folders.test(leadingHole(text)?.name ?? "") && program !== "echo",
      );
      const [first] = split;
      if (!first) continue;
      const written = source.text.slice(first.at, first.end);
      const script = hook.scripts.find(({ from, word }) => from === source && word.at === first.at);
      yield {
        at: source.place(first.at),
        message: `${quote(written)} is unquoted, so a path with a space in it is split in two${script ? `, the script is not found and ${whenNotFound(hook, script)}` : ""}.`,
        fix: `Write "${written}".`,
        repair: insert(
          source,
          ...[...new Set(split.flatMap(({ at, end }) => [at, end]))].map((at): [number, string] => [at, '"']),
        ),
      };
    }
  },
});
