import { valueAt } from "../../lib/text/json-edit.ts";
import { argumentsOf } from "../code/facts.ts";
import { beforeBash, guard } from "../examples.ts";
import { isAsync, lineOf, quote, type Run, refusalOf, runsOf } from "../questions.ts";
import { defineRule } from "../rule.ts";

/** The seconds that a command may spend waiting, by its own words. */
function waitOf(run: Run): number {
  const args = argumentsOf(run);
  const flag = { sleep: "", read: "-t", curl: "--max-time" }[run.program];
  if (typeof flag !== "string" || run.background || (flag && !args.includes(flag))) return 0;
  return Number(args[flag ? args.indexOf(flag) + 1 : 0]) || 0;
}

export default defineRule({
  id: "timeout-too-short",
  severity: "warning",
  summary: "A hook can reach its timeout, and then its answer is lost",
  faulty: beforeBash({ command: guard, timeout: 1 }),
  fixed: beforeBash({ command: guard, timeout: 30, onFailure: "block" }),
  *hook(hook) {
    const at = valueAt(hook.node, "timeout");
    if (at?.type !== "number" || at.value <= 0 || isAsync(hook) || hook.handler.onFailure === "block") return;
    const guards = hook.event === "PreToolUse" || hook.event === "PermissionRequest";
    const waits = runsOf(hook).find((run) => waitOf(run) >= at.value + (run.program === "curl" && !guards ? 1 : 0));
    const fix = `Raise the timeout${guards ? ', and add "onFailure": "block"' : ""}.`;
    if (waits)
      yield {
        at,
        message: `${quote(lineOf(waits))} can outlast the timeout of ${at.value} s. The hook is then killed and the action goes ahead.`,
        fix,
      };
    else if (guards && at.value <= 2 && refusalOf(hook))
      yield {
        at,
        message: `With a timeout of ${at.value} s, this guard is killed whenever the machine stalls, and the call runs unchecked.`,
        fix,
      };
  },
});
