import type { Node } from "jsonc-parser";
import { hostNames } from "../../hosts/facts.ts";
import { valueAt } from "../../lib/text/json-edit.ts";
import { beforeBash, guard } from "../examples.ts";
import { itemsOf, keysOf, valueOfKey } from "../file.ts";
import { quote } from "../questions.ts";
import { defineRule } from "../rule.ts";

function* shadowed(node: Node | undefined, depth: number): Iterable<Node> {
  const seen = new Map<string, Node>();
  for (const key of keysOf(node)) {
    const earlier = seen.get(key.value);
    if (earlier && !/^[_/$]/.test(key.value)) yield earlier;
    seen.set(key.value, key);
  }
  const inner = node?.type === "array" ? itemsOf(node) : keysOf(node).map(valueOfKey);
  for (const child of depth ? inner : []) yield* shadowed(child, depth - 1);
}

const entry = JSON.stringify([{ matcher: "Bash", hooks: [{ type: "command", command: guard }] }]);

export default defineRule({
  id: "duplicate-key",
  severity: "error",
  summary: "A key stands twice, and only the last one counts",
  hosts: hostNames,
  faulty: { settings: `{"hooks": {\n  "PreToolUse": ${entry},\n  "PreToolUse": []\n}}` },
  fixed: beforeBash(guard),
  *file({ tree }) {
    const twice = keysOf(tree)
      .filter(({ value }) => value === "hooks")
      .slice(0, -1);
    for (const key of [...twice, ...shadowed(valueAt(tree, "hooks"), 4)]) {
      yield {
        at: key,
        message: `${quote(key.value)} stands again further down, which replaces all that is written here.`,
        fix: "Merge the two into one.",
      };
    }
  },
});
