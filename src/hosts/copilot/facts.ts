import { camelCase, commonEvents, defineFacts, sameName, unmatched } from "../facts-type.ts";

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
  protectedSettings: { user: ["hooks", "config.json", "settings.json"], project: ["hooks", "copilot/settings*.json"] },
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
