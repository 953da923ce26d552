import { hostNames } from "../../hosts/facts.ts";
import { consumesStdin } from "../code/shell-output.ts";
import { beforeBash, guard } from "../examples.ts";
import { lineOf, quote } from "../questions.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "stdin-read-twice",
  severity: "error",
  summary: "The hook reads its input a second time, and gets nothing",
  hosts: hostNames,
  faulty: beforeBash(`cat >> calls.log; ${guard}`),
  fixed: beforeBash(guard.replace("grep", "tee -a calls.log | grep")),
  *hook({ sources }) {
    for (const source of sources.filter(({ fed }) => fed)) {
      const readers = source.invocations.filter(
        (run) => run.stdin === "event" && !run.wrappers.some(({ name }) => name === "xargs") && consumesStdin(run),
      );
      const first = readers.find(({ branch }) => !branch) ?? readers[0];
      const second =
        first && readers.slice(readers.indexOf(first) + 1).find(({ branch }) => branch.startsWith(first.branch));
      if (!first || !second) continue;
      yield {
        at: source.place(second.at),
        message: `${quote(lineOf(first))} has already read all of stdin, so ${quote(lineOf(second))} gets nothing.`,
        fix: 'Keep the event with input=$(cat), and pipe printf %s "$input" to each reader.',
      };
    }
  },
});
