import { camelCase, commonEvents, defineFacts, unmatched } from "../facts-type.ts";

export default defineFacts({
  name: "cursor",
  title: "Cursor",
  program: "cursor",
  headless: { program: "cursor-agent", flags: ["-p", "--print"] },
  userFolder: { name: ".cursor" },
  projectFolder: ".cursor",
  hookFile: "hooks.json",
  protectedSettings: { user: ["hooks.json"], project: ["hooks.json"] },
  credentials: [".cursor/auth.json", ".cursor/oauth.json", ".config/cursor/auth.json", ".config/cursor/oauth.json"],
  agentVariables: [],
  projectVariables: ["CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
  events: new Map([
    ...camelCase([...commonEvents, "PostToolUseFailure", "Stop"]),
    ["beforeSubmitPrompt", "UserPromptSubmit"],
    ["beforeShellExecution", "PreToolUse"],
    ["beforeMCPExecution", "PreToolUse"],
    ["beforeReadFile", "PreToolUse"],
    ["afterFileEdit", "PostToolUse"],
    ...unmatched("afterShellExecution", "afterMCPExecution", "afterAgentResponse", "afterAgentThought"),
    ...unmatched("beforeTabFileRead", "afterTabFileEdit", "workspaceOpen"),
  ]),
  flat: true,
  tools: { Bash: "Shell", Edit: "Write" },
});
