import type { Node } from "jsonc-parser";
import { isEventName } from "../../contract/table.ts";
import { endOf, remove, valueAt, wrapped } from "../../lib/text/json-edit.ts";
import { beforeBash, guard } from "../examples.ts";
import { keysOf } from "../file.ts";
import type { HookFile } from "../model.ts";
import { problemsOf } from "../problems.ts";
import { defineRule, type Repair, rewrite } from "../rule.ts";

function regrouped(file: HookFile, node: Node): string | undefined {
  const { text } = file;
  const isEvent = node.parent?.type === "property";
  if (node.type === "string") {
    const handler = ['{ "type": "command", "command":'];
    const inGroup = node.parent?.parent?.children?.[0]?.value === "hooks";
    return isEvent
      ? undefined
      : inGroup
        ? wrapped(text, node, handler, ["}"])
        : wrapped(text, node, ['{ "hooks": [', ...handler], ["}", "] }"]);
  }
  if (node.type !== "object" || !["hooks", "command", "prompt", "url"].some((key) => valueAt(node, key)))
    return undefined;
  if (isEvent) return wrapped(text, node, ["["], ["]"]);
  const matcher = valueAt(node, "matcher");
  if (!matcher) return wrapped(text, node, ["{", '"hooks": ['], ["]", "}"]);
  const without = remove(text, matcher);
  const shorter = { ...node, length: node.length - (text.length - without.length) };
  return wrapped(
    without,
    shorter,
    ["{", `"matcher": ${text.slice(matcher.offset, endOf(matcher))},`, '"hooks": ['],
    ["]", "}"],
  );
}

export default defineRule({
  id: "wrong-nesting",
  severity: "error",
  summary: "A handler, a group or an event is at the wrong depth",
  hosts: ["claude", "codex", "gemini"],
  faulty: { settings: { hooks: { PreToolUse: [{ matcher: "Bash", type: "command", command: guard }] } } },
  fixed: beforeBash(guard),
  *file(file) {
    const fix =
      'Nest it as {"hooks": {"<Event>": [{"matcher": "…", "hooks": [{"type": "command", "command": "…"}]}]}}.';
    const repairAt = (node: Node): Repair | undefined => {
      const text = regrouped(file, node);
      return text === undefined ? undefined : rewrite(file, node, text);
    };
    if (file.dialect.name !== "claude") {
      for (const { node } of file.groups.filter((group) => !valueAt(group.node, "hooks")))
        yield {
          at: node,
          message: `This handler is not in a "hooks" list, so ${file.dialect.title} never runs it.`,
          fix,
          repair: repairAt(node),
        };
      return;
    }
    for (const { kind, path, message, loss, node } of problemsOf(file)) {
      if (!node || !path.length || (kind !== "shape" && kind !== "misplaced")) continue;
      const { tree } = file;
      const unwrapped = tree && path.length === 1 && keysOf(tree).every(({ value }) => isEventName(value));
      const repair = unwrapped
        ? rewrite(file, tree, wrapped(file.text, tree, ["{", '"hooks":'], ["}"]).replace(/"hooks":\s+/, '"hooks": '))
        : undefined;
      yield {
        at: node,
        message: `${message} ${loss}`,
        fix,
        repair: kind === "shape" && path.length > 1 ? repairAt(node) : repair,
      };
    }
  },
});
