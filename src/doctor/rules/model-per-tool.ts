import { valueAt } from "../../lib/text/json-edit.ts";
import { beforeBash } from "../examples.ts";
import { startsAgent } from "../programs.ts";
import { isPerTool, runsOf } from "../questions.ts";
import { defineRule } from "../rule.ts";
import { takesTool } from "../tools.ts";

const judge = { type: "prompt", prompt: "Is this work safe and complete? $ARGUMENTS" };

export default defineRule({
  id: "model-per-tool",
  severity: "warning",
  summary: "A model is called on every tool call",
  faulty: beforeBash(judge),
  fixed: beforeBash({ ...judge, if: "Bash(git push *)", continueOnBlock: true }),
  *hook(hook) {
    const { kind, handler } = hook;
    const common = ["Bash", "Read", "Edit", "Write", "Grep", "Glob"].some((tool) => takesTool(hook, tool));
    if (!isPerTool(hook) || !common || handler.if) return;
    if (
      kind !== "prompt" &&
      kind !== "agent" &&
      !runsOf(hook).some((run) => startsAgent(run) && !run.branch && run.byDefault)
    )
      return;
    const endsTurn =
      kind === "prompt" && !handler.continueOnBlock
        ? ' Its "no" ends the whole turn, since "continueOnBlock" is not set.'
        : "";
    yield {
      at: hook.commandNode ?? valueAt(hook.node, "type"),
      message: `Every matching tool call waits for a model call, which costs seconds and tokens, and lets the call through if it answers in prose.${endsTurn}`,
      fix: 'Use a command, narrow it with "if", or judge once on Stop.',
    };
  },
});
