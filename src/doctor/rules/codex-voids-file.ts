import { guard, inCodex, on } from "../examples.ts";
import { keysOf } from "../file.ts";
import { defineRule } from "../rule.ts";

const valid = on("PreToolUse", guard, "Bash").settings;

export default defineRule({
  id: "codex-voids-file",
  severity: "error",
  summary: "One key or handler makes Codex drop the whole file",
  hosts: ["codex"],
  faulty: inCodex({ settings: { $schema: "https://example.com/hooks.json", ...valid } }),
  fixed: inCodex({ settings: valid }),
  *file({ tree, hooks }) {
    const at = keysOf(tree).find(({ value }) => value === "$schema");
    if (at) yield { at, message: 'Codex drops the whole file for a top-level "$schema".', fix: "Remove the key." };
    for (const { node } of hooks.filter(({ kind }) => kind === "http"))
      yield {
        at: node,
        message: "Codex drops the whole file for one http handler.",
        fix: "Call the URL from a command.",
      };
  },
});
