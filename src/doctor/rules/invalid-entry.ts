import type { Node } from "jsonc-parser";
import { valueAt } from "../../lib/text/json-edit.ts";
import { beforeBash, guard } from "../examples.ts";
import { itemsOf } from "../file.ts";
import type { HookFile } from "../model.ts";
import { problemsOf } from "../problems.ts";
import { defineRule, type Repair, rewrite } from "../rule.ts";

/** The value that was clearly meant. */
function corrected(key: unknown, node: Node): unknown {
  const items = itemsOf(node).map(({ value }) => value);
  if (key === "matcher" && node.type === "array" && items.every((item) => typeof item === "string"))
    return items.join("|");
  if (node.type !== "string") return undefined;
  if (key === "timeout" && Number(node.value) > 0) return Number(node.value);
  if (key === "type" && /^(command|shell|bash)$/i.test(node.value) && valueAt(node.parent?.parent, "command"))
    return "command";
  return /^(async|asyncRewake|once)$/.test(String(key)) && /^(true|false)$/.test(node.value)
    ? node.value === "true"
    : undefined;
}

function repairOf(file: HookFile, key: unknown, node: Node): Repair | undefined {
  const [first] = node.children ?? [];
  if (first && valueAt(node, "command") && !valueAt(node, "type")) {
    const gap = file.text.slice(node.offset + 1, first.offset) || " ";
    return { in: file, edits: [{ at: first.offset, end: first.offset, text: `"type": "command",${gap}` }] };
  }
  const value = corrected(key, node);
  return value === undefined ? undefined : rewrite(file, node, JSON.stringify(value));
}

export default defineRule({
  id: "invalid-entry",
  severity: "error",
  summary: "A value has the wrong type, so the host drops the entry or the whole file",
  faulty: beforeBash({ command: guard, timeout: "30" }),
  fixed: beforeBash({ command: guard, timeout: 30 }),
  *file(file) {
    for (const { kind, path, message, loss, node } of problemsOf(file)) {
      if (kind !== "field" && path.length) continue;
      const repair = node && repairOf(file, path.at(-1), node);
      const meant = repair && "edits" in repair && repair.edits[0]?.text.trim().replace(/,$/, "");
      yield {
        at: node,
        message: `${message} ${loss}`,
        fix: meant ? `Write ${meant}.` : "Correct the value, or remove it.",
        repair,
      };
    }
  },
});
