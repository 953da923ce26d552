import { on } from "../examples.ts";
import { answersOf, refusalOf } from "../questions.ts";
import { defineRule } from "../rule.ts";

const bounded =
  /stop_?hook_?active|attempt|retr(y|ies)|iteration|\bcount(er)?\b|max_|marker|sentinel|\btouch\b|_(flag|state|lock)\b|(flag|state|lock)_?file/i;
const failing = "npm test >&2 || exit 2";

export default defineRule({
  id: "stop-unbounded",
  severity: "warning",
  summary: "A Stop hook can send the model back without end",
  hosts: ["claude", "codex", "gemini"],
  faulty: on("Stop", failing),
  fixed: on("Stop", `grep -q '"stop_hook_active":true' && exit 0; ${failing}`),
  *hook(hook) {
    const { event, file, sources, scripts } = hook;
    if ((event !== "Stop" && event !== "SubagentStop") || hook.handler.async === true) return;
    const context = answersOf(hook).find(({ specific }) => specific.additionalContext);
    const at = refusalOf(hook) ?? context?.place;
    if (!at || scripts.some(({ text, word }) => text === undefined && !/\/\.?bin\//.test(word.text))) return;
    const isGemini = file.dialect.name === "gemini";
    if (sources.some(({ text }) => bounded.test(isGemini ? text.replaceAll("stop_hook_active", "") : text))) return;
    const cap =
      file.dialect.name === "claude"
        ? "The host's cap of 8 starts again with each tool call"
        : `${file.dialect.title} has no cap`;
    yield {
      at,
      message: `This sends the model back${refusalOf(hook) ? "" : ", as context on a stop does,"} with no bound on how often. ${cap}, so a check that stays red can loop until the quota is gone.`,
      fix: `${isGemini ? "Keep" : "Exit 0 when stop_hook_active is true, or keep"} a count of refusals for each session.`,
    };
  },
});
