import type { Node } from "jsonc-parser";
import type { EventName } from "../../contract/events.ts";
import { matcherMatches, parseMatcher, parseRule, takesCondition } from "../../contract/matcher.ts";
import { endOf, valueAt } from "../../lib/text/json-edit.ts";
import { beforeBash, guard } from "../examples.ts";
import type { Hook } from "../model.ts";
import { quote } from "../questions.ts";
import { defineRule, type Repair, rewrite } from "../rule.ts";
import { toolNames } from "../tools.ts";

const between = /(?<=\))\s*(?:\|\|?|,|\sor\s)\s*(?=\w+\()/;

/** The handler once for each rule. */
function split({ file, node }: Hook, at: Node, rules: string[]): Repair | undefined {
  if (node.parent?.type !== "array") return undefined;
  const [before, after] = [file.text.slice(node.offset, at.offset), file.text.slice(endOf(at), endOf(node))];
  const gap = file.text.slice(Math.max(0, node.offset - 200), node.offset).match(/\r?\n[\t ]*$/)?.[0] ?? " ";
  return rewrite(file, node, rules.map((rule) => before + JSON.stringify(rule) + after).join(`,${gap}`));
}

function whyNever(hook: Hook, event: EventName, rule: string): [why: string, fix: string] | undefined {
  const { tool, pattern = "" } = parseRule(rule);
  const oneEach = "Write one handler for each rule.";
  if (!takesCondition(event))
    return [`${event} has no tool call to test`, 'Remove "if", and test the input inside the hook.'];
  if (between.test(rule) || /^\w+\s*[|,]/.test(tool) || /\)\s*&&\s*!?\w+\(/.test(rule))
    return ['"if" holds a single permission rule, and this is several', oneEach];
  if (!/^[\w*-]+$/.test(tool))
    return ["it is not a permission rule", 'Write a tool and a pattern, such as "Bash(git push *)" or "Edit(*.ts)".'];
  const spelled = toolNames.find((name) => name.toLowerCase() === tool.toLowerCase());
  if (spelled && spelled !== tool) return ["tool names are case-sensitive", `Write "${spelled}".`];
  if (
    spelled &&
    parseMatcher(event, hook.matcher).kind === "names" &&
    !matcherMatches(event, hook.matcher, tool) &&
    tool !== "Task"
  )
    return [`the matcher does not take ${tool}`, "Make the two name the same tool."];
  if (/\S\|\S|^\^/.test(pattern) || (tool !== "Bash" && /\{.*,.*\}/.test(pattern)))
    return ["a rule's pattern has `*`, but no alternatives and no regular expression", oneEach];
  return undefined;
}

export default defineRule({
  id: "if-never-matches",
  severity: "error",
  summary: "An `if` rule never holds, or misses a tool that the matcher names",
  faulty: beforeBash({ command: guard, if: "Bash(make *)|Bash(touch *)" }),
  fixed: beforeBash({ command: guard, if: "Bash(touch *)" }),
  *hook(hook) {
    const at = valueAt(hook.node, "if");
    const rule: string = at?.type === "string" ? at.value : "";
    if (!at || !rule || !hook.event) return;
    const [why, fix] = whyNever(hook, hook.event, rule) ?? [];
    const parts = rule.split(between);
    if (why && fix) {
      const repair = parts.length > 1 && takesCondition(hook.event) ? split(hook, at, parts) : undefined;
      yield { at, message: `The condition ${quote(rule)} never matches, so the hook never runs: ${why}.`, fix, repair };
    } else if (
      rule.startsWith("Edit(") &&
      /\bWrite\b/.test(hook.matcher ?? "") &&
      !hook.group.hooks.some(({ handler }) => String(handler.if).startsWith("Write"))
    ) {
      const other = rule.replace("Edit", "Write");
      yield {
        at,
        severity: "warning",
        message: `In "if", ${quote(rule)} does not cover Write, so the hook skips files that are written whole.`,
        fix: `Add a handler with "if": "${other}".`,
        repair: split(hook, at, [rule, other]),
      };
    }
  },
});
