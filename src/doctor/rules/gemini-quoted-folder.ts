import { inGemini, on, scripted } from "../examples.ts";
import { defineRule, type Example, insert } from "../rule.ts";

const example = (command: string): Example => inGemini({ ...scripted(), ...on("BeforeTool", command) });

export default defineRule({
  id: "gemini-quoted-folder",
  severity: "warning",
  summary: "Gemini CLI quotes the project's folder itself, which breaks inside double quotes",
  hosts: ["gemini"],
  faulty: example('"$GEMINI_PROJECT_DIR/guard.sh"'),
  fixed: example('"${GEMINI_PROJECT_DIR}/guard.sh"'),
  *hook({ sources: [source] }) {
    for (const { name, at, end } of source?.variables ?? []) {
      if (
        !source ||
        !/^\$(GEMINI|CLAUDE)_PROJECT_DIR$/.test(source.text.slice(at, end)) ||
        source.unquoted.some((word) => word.at === at)
      )
        continue;
      yield {
        at: source.place(at),
        message: `Gemini CLI replaces $${name} with a path that is already quoted. Inside double quotes, a path with a space keeps those quotes and is not found.`,
        fix: `Write \${${name}}.`,
        repair: insert(source, [at + 1, "{"], [end, "}"]),
      };
    }
  },
});
