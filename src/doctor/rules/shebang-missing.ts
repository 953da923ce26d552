import { basename } from "node:path";
import { hostNames } from "../../hosts/facts.ts";
import { beforeBash } from "../examples.ts";
import { namedScripts, placeOfScript } from "../questions.ts";
import { defineRule, type Example } from "../rule.ts";
import { shebangOf } from "../scripts.ts";

const body = 'const input = require("fs").readFileSync(0, "utf8");\nprocess.exit(input.includes("deploy") ? 2 : 0);\n';
const example = (text: string): Example => ({
  ...beforeBash('"$CLAUDE_PROJECT_DIR"/guard.js'),
  files: { "guard.js": text },
});

export default defineRule({
  id: "shebang-missing",
  severity: "error",
  summary: "A Python or JavaScript file is run directly, but has no `#!` line",
  hosts: hostNames,
  faulty: example(body),
  fixed: example(`#!/usr/bin/env node\n${body}`),
  *hook(hook) {
    for (const script of namedScripts(hook)) {
      const { path = "", text, interpreter } = script;
      const program = path.endsWith(".py") ? "python3" : /\.[cm]?js$/.test(path) && "node";
      if (!program || interpreter || !text || shebangOf(text)) continue;
      yield {
        at: placeOfScript(script),
        message: `${basename(path)} has no \`#!\` line, so the shell reads it as a shell script. A syntax error there exits 2, which blocks.`,
        fix: `Start it with #!/usr/bin/env ${program}, or run it with ${program}.`,
      };
    }
  },
});
