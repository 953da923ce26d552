import { scripted } from "../examples.ts";
import { namedScripts, placeOfScript, quote, whenNotFound } from "../questions.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "not-expanded",
  severity: "error",
  summary: "A variable, a `~` or a space in a path is taken literally",
  hosts: ["claude", "copilot", "cursor"],
  faulty: scripted("'$CLAUDE_PROJECT_DIR/guard.sh'"),
  fixed: scripted(),
  *hook(hook) {
    const { handler, file } = hook;
    const args = file.dialect.name === "claude" && Array.isArray(handler.args);
    const how = args ? 'With "args" there is no shell, so' : "Inside these quotes,";
    if (args && /^[\w.-]+ \S/.test(String(handler.command)))
      yield {
        message: `${how} ${quote(String(handler.command))} is taken as one program's name, and the hook never starts.`,
        fix: 'Keep only the program in "command", and move the rest to "args".',
      };
    for (const script of namedScripts(hook)) {
      const [literal] = script.word.text.match(/^(~|\$\{?[A-Z_]+\}?)(?=\/)/) ?? [];
      if (!literal || hook.sources[0] !== script.from) continue;
      yield {
        at: placeOfScript(script),
        message: `${how} ${literal} is not expanded. The script is not found and ${whenNotFound(hook, script)}.`,
        fix: args
          ? 'Only ${CLAUDE_PROJECT_DIR} and ${CLAUDE_PLUGIN_ROOT}, with their braces, are filled in. Use one, or drop "args".'
          : `Write "${literal === "~" ? "$HOME" : literal}/…", in double quotes.`,
      };
    }
  },
});
