import { on } from "../examples.ts";
import { ownSources, refusalOf } from "../questions.ts";
import { defineRule, type Example } from "../rule.ts";

const gate = (reader: string): Example =>
  on("Stop", `input=$(cat); echo "$input" | grep -q '"stop_hook_active":true' || ${reader} | grep -q DONE || exit 2`);

export default defineRule({
  id: "stop-reads-transcript",
  severity: "warning",
  summary: "A Stop gate takes the last message from the transcript, which lags",
  faulty: gate('tail -1 "$(echo "$input" | jq -r .transcript_path)"'),
  fixed: gate('echo "$input" | jq -r .last_assistant_message'),
  *hook(hook) {
    if (hook.event !== "Stop" || !refusalOf(hook)) return;
    for (const { text, place } of ownSources(hook)) {
      if (
        !text.includes("transcript_path") ||
        text.includes("last_assistant_message") ||
        !/\btail -(n ?)?1\b|\[-1\]|\.at\(-1\)/.test(text)
      )
        continue;
      yield {
        at: place(text.indexOf("transcript_path")),
        message: "The transcript may lack the last message when Stop fires, so this can judge an earlier one.",
        fix: "Read last_assistant_message from the event.",
      };
    }
  },
});
