import type { EventName } from "../contract/events.ts";
import { eventNames } from "../contract/table.ts";

export const hostNames = ["claude", "codex", "gemini", "copilot", "cursor"] as const;
export type HostName = (typeof hostNames)[number];

/** How one host reads a hook file that anyone wrote. The adapters in `hosts/` know only what we register. */
export interface Dialect {
  name: HostName;
  title: string;
  /** Its events, each with the contract's event that is nearest in meaning, if there is one. */
  events: Map<string, EventName | undefined>;
  /** Handlers stand straight under their event, with no group around them. */
  flat?: true;
  /** The variables that hold the project's folder. */
  projectVariables: string[];
  /** Its names for Claude Code's tools, where a matcher needs them. */
  tools?: Record<string, string>;
}

const same = (names: readonly EventName[]): [string, EventName][] => names.map((name) => [name, name]);
const camel = (names: EventName[]): [string, EventName][] =>
  names.map((name) => [name.replace(/^./, (first) => first.toLowerCase()), name]);
const own = (...names: string[]): [string, undefined][] => names.map((name) => [name, undefined]);

const everywhere: EventName[] = [
  "SessionStart",
  "SessionEnd",
  "PreToolUse",
  "PostToolUse",
  "SubagentStart",
  "SubagentStop",
  "PreCompact",
];

export const dialects: Record<HostName, Dialect> = {
  claude: {
    name: "claude",
    title: "Claude Code",
    events: new Map(same(eventNames)),
    projectVariables: ["CLAUDE_PROJECT_DIR"],
  },
  codex: {
    name: "codex",
    title: "Codex",
    events: new Map(same([...everywhere, "UserPromptSubmit", "PermissionRequest", "PostCompact", "Stop", "Interrupt"])),
    projectVariables: [],
    tools: { Read: "Bash" },
  },
  gemini: {
    name: "gemini",
    title: "Gemini CLI",
    events: new Map<string, EventName | undefined>([
      ...same(["SessionStart", "SessionEnd", "Notification"]),
      ["BeforeAgent", "UserPromptSubmit"],
      ["BeforeTool", "PreToolUse"],
      ["AfterTool", "PostToolUse"],
      ["AfterAgent", "Stop"],
      ["PreCompress", "PreCompact"],
      ...own("BeforeModel", "AfterModel", "BeforeToolSelection"),
    ]),
    projectVariables: ["GEMINI_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
    tools: { Bash: "run_shell_command", Write: "write_file", Edit: "replace", Read: "read_file" },
  },
  copilot: {
    name: "copilot",
    title: "Copilot CLI",
    events: new Map<string, EventName | undefined>([
      ...camel([...everywhere, "PermissionRequest", "PostToolUseFailure", "Notification"]),
      ["userPromptSubmitted", "UserPromptSubmit"],
      ["agentStop", "Stop"],
      ...own("errorOccurred", "userPromptTransformed", "ErrorOccurred"),
      ...same([...everywhere, "PermissionRequest", "PostToolUseFailure", "Notification", "UserPromptSubmit", "Stop"]),
    ]),
    flat: true,
    projectVariables: ["COPILOT_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
  },
  cursor: {
    name: "cursor",
    title: "Cursor",
    events: new Map<string, EventName | undefined>([
      ...camel([...everywhere, "PostToolUseFailure", "Stop"]),
      ["beforeSubmitPrompt", "UserPromptSubmit"],
      ["beforeShellExecution", "PreToolUse"],
      ["beforeMCPExecution", "PreToolUse"],
      ["beforeReadFile", "PreToolUse"],
      ["afterFileEdit", "PostToolUse"],
      ...own("afterShellExecution", "afterMCPExecution", "afterAgentResponse", "afterAgentThought"),
      ...own("beforeTabFileRead", "afterTabFileEdit", "workspaceOpen"),
    ]),
    flat: true,
    projectVariables: ["CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
    tools: { Bash: "Shell", Edit: "Write" },
  },
};

/** The dialect's own name for what another host calls `name`. */
export function translated(name: string, dialect: Dialect): string | undefined {
  const meant = Object.values(dialects).flatMap(({ events }) => events.get(name) ?? [])[0];
  return meant && [...dialect.events].find(([, event]) => event === meant)?.[0];
}
