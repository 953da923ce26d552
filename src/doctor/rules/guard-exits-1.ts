import { events } from "../../contract/table.ts";
import { beforeBash, guard } from "../examples.ts";
import { isAsync, ownSources, printsOf, refusalOf, takesBlock } from "../questions.ts";
import { defineRule } from "../rule.ts";

const refusing =
  /block|den(y|ied)|refus|reject|not (allowed|permitted)|forbid|prohibit|protected|dangerous|cannot|can't|don't|do not|must|never|instead|🚫|⛔|🛑/i;
const trouble = /not (found|installed)|required|usage|invalid json|pars(e|ing)|unexpected|exception/i;

export default defineRule({
  id: "guard-exits-1",
  severity: "error",
  summary: "A guard refuses with an exit status that does not block",
  hosts: ["claude", "codex", "gemini", "cursor"],
  faulty: beforeBash(guard.replace("exit 2", "exit 1")),
  fixed: beforeBash(guard),
  *hook(hook) {
    const { event, handler, file } = hook;
    if (!event || !takesBlock(event) || handler.onFailure === "block" || handler.failClosed || isAsync(hook)) return;
    const prevents = Object.values(events[event].can).some((effect) => effect.prevents);
    const said = printsOf(hook).filter(({ exitAfter }) => exitAfter === 1);
    const hasOtherWay = refusalOf(hook) !== undefined;
    for (const source of ownSources(hook).filter(({ decides }) => decides)) {
      for (const { at, code, branch, onError } of source.exits.slice(0, 200)) {
        if (code !== 1 || onError) continue;
        const prints = said.filter(
          (print) => print.source === source && print.at < at && (print.branch === branch || at - print.at < 300),
        );
        const words = prints.map(({ text }) => text).join(" ");
        if (
          /"(decision|permissionDecision|permission)"/.test(words) &&
          prints.some(({ stream }) => stream === "stdout")
        )
          continue;
        const announces = refusing.test(words) && !trouble.test(words);
        const gates =
          prevents && !hasOtherWay && !trouble.test(words) && (!source.script || event !== "UserPromptSubmit");
        if (!gates && !(announces && (prevents || /block/i.test(words)))) continue;
        return yield {
          at: source.place(at),
          severity: announces || !source.script ? undefined : "warning",
          message: `Exit 1 does not block. ${file.dialect.title} takes it for a harmless error: ${prevents ? "the action goes ahead, and " : ""}the model is told nothing.`,
          fix: "Print the reason to stderr and exit 2.",
        };
      }
    }
  },
});
