import { beforeBash, guard } from "../examples.ts";
import { isProse, printsOf, takesBlock } from "../questions.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "reason-on-stdout",
  severity: "warning",
  summary: "A hook exits 2, but prints its reason to stdout",
  hosts: ["claude", "codex"],
  faulty: beforeBash(guard.replace(" >&2", "")),
  fixed: beforeBash(guard),
  *hook(hook) {
    if (!hook.event || !takesBlock(hook.event)) return;
    const before = printsOf(hook).filter(({ exitAfter }) => exitAfter === 2);
    const explained = new Set(before.filter(({ stream }) => stream === "stderr").map(({ branch }) => branch));
    const lost = before.find((print) => print.stream === "stdout" && isProse(print) && !explained.has(print.branch));
    if (!lost) return;
    const result =
      hook.file.dialect.name === "codex"
        ? "With no stderr, Codex does not block at all"
        : 'The reader gets "No stderr output" in its place';
    yield {
      at: lost.place,
      message: `After exit 2 the host takes the reason from stderr, but this goes to stdout. ${result}.`,
      fix: "Print it to stderr, as with >&2.",
    };
  },
});
