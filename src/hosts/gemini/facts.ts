import { defineFacts, onLinux, sameName, unmatched } from "../facts-type.ts";

export default defineFacts({
  name: "gemini",
  title: "Gemini CLI",
  program: "gemini",
  headless: { program: "gemini", flags: ["-p", "--prompt"] },
  userFolder: { name: ".gemini", homeVariable: "GEMINI_CLI_HOME" },
  projectFolder: ".gemini",
  hookFile: "settings.json",
  comments: true,
  managedHookFile: onLinux("/etc/gemini-cli/settings.json"),
  managedLimit:
    "A user can switch hooks off with `hooksConfig`, or name another file in GEMINI_CLI_SYSTEM_SETTINGS_PATH.",
  protectedSettings: { user: ["settings.json"], project: ["settings.json"], anywhere: ["etc/gemini-cli"] },
  credentials: ["oauth_creds.json"],
  agentVariables: ["GEMINI_CLI"],
  projectVariables: ["GEMINI_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
  events: new Map([
    ...sameName(["SessionStart", "SessionEnd", "Notification"]),
    ["BeforeAgent", "UserPromptSubmit"],
    ["BeforeTool", "PreToolUse"],
    ["AfterTool", "PostToolUse"],
    ["AfterAgent", "Stop"],
    ["PreCompress", "PreCompact"],
    ...unmatched("BeforeModel", "AfterModel", "BeforeToolSelection"),
  ]),
  tools: { Bash: "run_shell_command", Write: "write_file", Edit: "replace", Read: "read_file" },
});
