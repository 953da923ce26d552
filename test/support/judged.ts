import { judge } from "../../src/features/guard/judge.ts";
import { claudeCall } from "../../src/hosts/claude/decode.ts";
import { openWorkspace } from "../../src/runtime/workspace.ts";

/** The rules that the guard raises against each `[tool, path or command]`, in this process. Nothing is run. */
export async function rulesRaised(box, calls, env = box.env) {
  const workspace = await openWorkspace(box.project, env);
  const raised = {};
  for (const [tool_name, text] of calls) {
    const tool_input = /Bash|PowerShell/.test(tool_name) ? { command: text } : { file_path: text, content: "new" };
    const { findings } = await judge(claudeCall({ tool_name, tool_input }, box.project, workspace.env), workspace);
    raised[`${tool_name} ${text}`] = findings[0]?.rule ?? "pass";
  }
  return raised;
}

/** What `rulesRaised` should give for `[tool, text, rule]`. */
export const expectedOf = (calls) => Object.fromEntries(calls.map(([tool, text, rule]) => [`${tool} ${text}`, rule]));
