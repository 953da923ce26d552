import { hostNames } from "../../hosts/facts.ts";
import { on } from "../examples.ts";
import { startsAgent } from "../programs.ts";
import { lineOf, placeOf, quote, runsOf } from "../questions.ts";
import { defineRule } from "../rule.ts";

const guarded =
  /--bare|--safe-mode|disableAllHooks|--setting-sources|CLAUDE_CONFIG_DIR|\b[A-Z_]+=(1|true|"1")\s+(\w+ )*claude|env\s*=|env:|\bexport [A-Z_]+=(1|true)/;

export default defineRule({
  id: "starts-host",
  severity: "warning",
  summary: "The hook starts the host, whose session fires the hook again",
  hosts: hostNames,
  faulty: on("Stop", "claude -p 'Write a diary entry' >> diary.md"),
  fixed: on("Stop", `claude -p 'Write a diary entry' --settings '{"disableAllHooks":true}' >> diary.md`),
  *hook(hook) {
    const run = runsOf(hook).find(
      (candidate) => startsAgent(candidate) && candidate.program.startsWith(hook.file.dialect.name),
    );
    if (!run || hook.sources.some(({ text }) => guarded.test(text))) return;
    const always = /^(SessionStart|SessionEnd|UserPromptSubmit|Stop)$/.test(hook.event ?? "");
    yield {
      at: placeOf(run),
      message: `${quote(lineOf(run))} starts a session that loads the same hooks and ${always ? "fires" : "can fire"} ${hook.name} too, so the hook can start itself without end, at your cost.`,
      fix:
        hook.file.dialect.name === "claude"
          ? `Pass --settings '{"disableAllHooks":true}'.`
          : "Set a variable for the inner run, and exit at once when it is set.",
    };
  },
});
