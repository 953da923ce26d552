import type { Node } from "jsonc-parser";
import type { SettingsProblem } from "../engine/types.ts";
import { checkSettings } from "../engine/validate.ts";
import { valueAt } from "../lib/text/json-edit.ts";
import { itemsOf } from "./file.ts";
import type { HookFile } from "./model.ts";

/** What Claude Code's own validation rejects in a file, each with its node and with what is lost for it. */
export function problemsOf({ tree, value, scope }: HookFile): (SettingsProblem & { node?: Node; loss: string })[] {
  const whole =
    scope === "plugin" ? "every hook of this file" : "the whole file, with its other hooks and its permission rules";
  // A plugin's manifest may name its hook files instead.
  const namesFiles = valueAt(tree, "name") && itemsOf(valueAt(tree, "hooks")).every(({ type }) => type === "string");
  return (tree && !namesFiles ? checkSettings(value).problems : []).map((problem) => ({
    ...problem,
    node: problem.path.reduce(
      (node, key) => (typeof key === "number" ? node?.children?.[key] : valueAt(node, key)),
      tree,
    ),
    loss: problem.voidsFile ? `Claude Code drops ${whole}.` : "Claude Code drops this entry, so it never runs.",
  }));
}
