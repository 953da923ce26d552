import { answering, beforeBash, denial } from "../examples.ts";
import { answersOf, isProse, printsOf, quote } from "../questions.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "stdout-noise",
  severity: "error",
  summary: "Text is printed beside the JSON answer, so the host reads neither",
  hosts: ["claude", "codex", "gemini", "copilot"],
  faulty: beforeBash(`echo Checking; ${answering(denial)}`),
  fixed: beforeBash(answering(denial)),
  *hook(hook) {
    const noises = printsOf(hook)
      .filter((print) => print.stream === "stdout" && isProse(print))
      .slice(0, 200);
    for (const said of answersOf(hook)) {
      const noise = noises.find(
        ({ source, at, branch }) =>
          source === said.source &&
          (at < said.at
            ? said.branch.startsWith(branch)
            : branch === said.branch && said.exitAfter !== undefined && at - said.at < 400),
      );
      if (!noise || !Object.keys(said.answer).length) continue;
      return yield {
        at: noise.place,
        message: `${quote(noise.text)} goes to stdout together with the JSON answer, so the host takes it all for plain text and the answer is lost.`,
        fix: "Send the text to stderr or to a log.",
      };
    }
  },
});
