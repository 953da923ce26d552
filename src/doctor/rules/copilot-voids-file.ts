import { valueAt } from "../../lib/text/json-edit.ts";
import { guard, on } from "../examples.ts";
import type { HookFile } from "../model.ts";
import { type Context, defineRule, type Example, rewrite } from "../rule.ts";

const shared = (matcher: string): Example => ({
  ...on("PreToolUse", guard, matcher),
  files: { ".github/hooks/none.json": '{"version": 1, "hooks": {}}' },
});

const voids = "Copilot CLI also reads this file, and drops all of its hooks";

const applies = ({ scope }: HookFile, { copilot }: Context): boolean =>
  copilot && /^(project|local|unknown)$/.test(scope);

export default defineRule({
  id: "copilot-voids-file",
  severity: "error",
  summary: "Copilot CLI is used here, and cannot run what is in Claude Code's project settings",
  faulty: shared(""),
  fixed: shared("*"),
  *group({ file, node }, context) {
    const at = valueAt(node, "matcher");
    if (at?.value === "" && applies(file, context))
      yield { message: `${voids} for an empty matcher.`, fix: 'Write "*".', repair: rewrite(file, at, '"*"') };
  },
  *hook({ file, kind, name, handler }, context) {
    if (!applies(file, context)) return;
    const plainHttp = kind === "http" && name === "PreToolUse" && String(handler.url).startsWith("http:");
    const fix = "Use a command handler, or move the hook to your user settings, which Copilot CLI does not read.";
    if (kind === "agent" || plainHttp || (kind === "prompt" && /^(Stop|PreToolUse)$/.test(name)))
      yield { message: `${voids} for this ${kind} handler.`, fix };
    else if (Array.isArray(handler.args) && handler.args.length)
      yield {
        message: `Copilot CLI also reads this file, and drops "args". The bare command fails${name === "PreToolUse" ? ", which there denies every matching call" : ""}.`,
        fix: 'Put the arguments in "command".',
      };
  },
});
