import { camelCase, commonEvents, defineFacts, onLinux, sameName, unmatched } from "../facts-type.ts";

const inBothSpellings = [...commonEvents, "PermissionRequest", "PostToolUseFailure", "Notification"] as const;

export default defineFacts({
  name: "copilot",
  title: "Copilot CLI",
  program: "copilot",
  headless: { program: "copilot", flags: ["-p", "--prompt"] },
  userFolder: { name: ".copilot", variable: "COPILOT_HOME" },
  projectFolder: ".github",
  hookFile: "hooks/tenterhook.json",
  hookFolder: "hooks",
  managedHookFile: onLinux("/etc/github-copilot/policy.d/tenterhook.json"),
  protectedSettings: {
    user: ["hooks", "config.json", "settings.json"],
    project: ["hooks", "copilot/settings*.json"],
    anywhere: ["etc/github-copilot"],
  },
  credentials: [".config/github-copilot/*.json"],
  agentVariables: ["COPILOT_CLI"],
  projectVariables: ["COPILOT_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
  events: new Map([
    ...camelCase(inBothSpellings),
    ["userPromptSubmitted", "UserPromptSubmit"],
    ["agentStop", "Stop"],
    ...unmatched("errorOccurred", "userPromptTransformed", "ErrorOccurred"),
    ...sameName([...inBothSpellings, "UserPromptSubmit", "Stop"]),
  ]),
  flat: true,
});
