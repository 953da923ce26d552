import { hostNames } from "../../hosts/facts.ts";
import { beforeBash, guard } from "../examples.ts";
import { takesBlock } from "../questions.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "shell-syntax",
  severity: "error",
  summary: "The shell cannot parse the command or the script",
  hosts: hostNames,
  faulty: beforeBash(guard.replace("; fi", "")),
  fixed: beforeBash(guard),
  *hook({ sources, event }) {
    for (const source of sources) {
      const [error] = source.syntaxErrors;
      if (!error) continue;
      const blocks =
        event && takesBlock(event) && source.decides ? `, which blocks every ${event} that the hook gets` : "";
      const fix = /bad substitution/.test(error.message)
        ? "The host fills in no placeholders. Read the event from stdin, as with jq -r .tool_input.file_path."
        : "Mend the syntax. `sh -n` checks a script without running it.";
      yield {
        at: source.place(error.at),
        message: `Shell syntax error: ${error.message}. The shell exits 2${blocks}.`,
        fix,
      };
    }
  },
});
