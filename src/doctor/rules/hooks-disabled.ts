import { valueAt } from "../../lib/text/json-edit.ts";
import { guard, on } from "../examples.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "hooks-disabled",
  severity: "warning",
  summary: "The file turns off the hooks that it defines",
  faulty: { settings: { ...on("PreToolUse", guard).settings, disableAllHooks: true } },
  fixed: on("PreToolUse", guard),
  *file({ tree, hooks }) {
    const at = valueAt(tree, "disableAllHooks");
    if (at?.value === true && hooks.length)
      yield { at, message: '"disableAllHooks" is set, so no hook runs, these included.', fix: "Remove it." };
  },
});
