import { eventNames } from "../../contract/table.ts";
import { defineFacts, sameName } from "../facts-type.ts";

/** The name of the mod's plugin, and of its folder among the user's skills. */
export const modName = "tenterhook-mod";

const settings = ["settings.json", "settings.local.json", "settings*.json"] as const;

/** Any mod can overrule a settings hook. */
const mods = ["skills/*/hooks", "skills/*/.claude-plugin"];

const managedFolders: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:/Program Files/ClaudeCode",
};

/** Where an administrator's settings for Claude Code are. */
export const claudeManagedDir: string = managedFolders[process.platform] ?? "/etc/claude-code";

export default defineFacts({
  name: "claude",
  title: "Claude Code",
  program: "claude",
  headless: { program: "claude", flags: ["-p", "--print"] },
  reviewFlags: [
    "-p",
    "--tools",
    "Read,Grep,Glob",
    "--permission-mode",
    "dontAsk",
    "--strict-mcp-config",
    "--no-session-persistence",
  ],
  userFolder: { name: ".claude", variable: "CLAUDE_CONFIG_DIR" },
  projectFolder: ".claude",
  hookFile: "settings.json",
  // A file of our own: the organisation's tools may write `managed-settings.json` anew at any time.
  managedHookFile: `${claudeManagedDir}/managed-settings.d/tenterhook.json`,
  protectedSettings: {
    user: [...settings, ...mods, `skills/${modName}`, "plugins"],
    project: [...settings, ...mods],
    anywhere: ["managed-settings.json", "managed-settings.d"],
  },
  credentials: [".claude/.credentials.json"],
  agentVariables: ["CLAUDE_CODE_SESSION_ID"],
  terminalVariables: ["CLAUDECODE"],
  projectVariables: ["CLAUDE_PROJECT_DIR"],
  events: new Map(sameName(eventNames)),
});

/** The project's settings that are not committed. */
export const localSettings = "settings.local.json";

/** Files in its project folder that it never reads, though they look as if it did. */
export const strayNames = ["hooks.json", "hooks/hooks.json", "setting.json", "settings.jsonc"];

/** The folder that marks a plugin. */
export const pluginFolder = ".claude-plugin";

export const npmPackage = "@anthropic-ai/claude-code";
