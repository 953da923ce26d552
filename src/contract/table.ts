import type { AnswerKind } from "./answers.ts";
import type { EventName } from "./events.ts";

export type HandlerKind = "command" | "http" | "mcp_tool" | "prompt" | "agent";

/** `modelLater`: the model reads the text with the next prompt. */
export type Reader = "model" | "modelLater" | "user";

export interface Effect {
  /** What happens, in words for the docs. */
  does: string;
  readers?: readonly Reader[];
  /** What the event guards does not happen. */
  prevents?: true;
  endsTurn?: true;
}

export interface EventSpec {
  /** The payload field that a matcher is compared with. An event without one ignores its matcher. */
  matches?: string;
  /** The answers that have an effect here. */
  can: { readonly [K in AnswerKind]?: Effect };
  /** What becomes of plain text on stdout, where anything does. */
  stdout?: "context" | "summaryPrompt" | "echo" | "path";
  handlers: readonly HandlerKind[];
  /** A command hook's default timeout in seconds, where it is not 600. */
  timeout?: number;
  /** A hook here takes over the host's own work, so one that only watches breaks it. */
  replacesHost?: true;
  /** One invalid entry here makes the host drop the whole settings file. */
  voidsFile?: true;
  /** A block here sends an agent back to work. The host ignores `onFailure`, and forgives a missing script. */
  sendsBack?: true;
  /** Fields that `hookSpecificOutput` may hold here without being those of an answer in `can`. */
  accepts?: readonly string[];
}

const everyHandler = ["command", "http", "mcp_tool", "prompt", "agent"] as const;
const noModel = ["command", "http", "mcp_tool"] as const;
const both = ["model", "user"] as const;

const tellModel = { does: "The model reads it", readers: ["model"] } as const;
const tellUser = { does: "The person sees it", readers: ["user"] } as const;
const endTurn = { does: "The turn ends", readers: ["user", "modelLater"], endsTurn: true } as const;
const feedback = { does: "Feedback beside the result", readers: both } as const;
const dropPrompt = { does: "The prompt is dropped", readers: ["user"], prevents: true, endsTurn: true } as const;
const endBatch = { ...endTurn, does: "The turn ends before the next model call", prevents: true } as const;
const decline = { does: "The server gets `decline`", prevents: true } as const;
const rewrite = { does: "Replaces the call's whole input" } as const;
const respond = { does: "Answers the server" } as const;

/** What each event can do in Claude Code. The types, the engine, lint, `map` and the docs all read it. */
const table = {
  Setup: { accepts: ["additionalContext"], matches: "trigger", can: {}, handlers: ["command"] },
  SessionStart: {
    accepts: ["initialUserMessage", "sessionTitle", "reloadSkills"],
    matches: "source",
    can: { tellModel, tellUser, watchPaths: { does: "Adds files for FileChanged" } },
    stdout: "context",
    handlers: ["command", "mcp_tool"],
  },
  InstructionsLoaded: { matches: "load_reason", can: {}, handlers: ["command", "http"] },
  UserPromptSubmit: {
    accepts: ["sessionTitle", "suppressOriginalPrompt"],
    can: {
      block: dropPrompt,
      endTurn: { ...endTurn, does: "The turn never starts", prevents: true },
      tellModel,
      tellUser,
    },
    stdout: "context",
    handlers: everyHandler,
    timeout: 30,
  },
  UserPromptExpansion: {
    accepts: ["suppressOriginalPrompt"],
    matches: "command_name",
    can: {
      block: dropPrompt,
      endTurn: { does: "The turn never starts", readers: ["user"], prevents: true, endsTurn: true },
      tellModel,
      tellUser,
    },
    stdout: "context",
    handlers: everyHandler,
  },
  PreSkillShellCommand: {
    accepts: ["updatedInput"],
    voidsFile: true,
    matches: "tool_name",
    can: {
      deny: { does: "The command is skipped and the skill loads", readers: both, prevents: true },
      endTurn: { does: "The skill call fails", readers: ["model"], prevents: true },
      tellUser,
    },
    handlers: noModel,
  },
  PreToolUse: {
    voidsFile: true,
    matches: "tool_name",
    can: {
      deny: { does: "The call is refused and the turn goes on", readers: both, prevents: true },
      defer: { does: "A headless run exits, to be resumed", prevents: true, endsTurn: true },
      ask: { does: "The person is asked; a headless run refuses", readers: both, prevents: true },
      allow: { does: "The permission prompt is skipped" },
      rewrite,
      endTurn: { ...endTurn, does: "The call runs, then the turn ends" },
      tellModel,
      tellUser,
    },
    handlers: everyHandler,
  },
  PermissionRequest: {
    voidsFile: true,
    matches: "tool_name",
    can: {
      deny: { does: "Answers the prompt with no", readers: ["model"], prevents: true },
      allow: { does: "Answers the prompt with yes" },
    },
    handlers: ["command", "http", "mcp_tool", "prompt"],
  },
  PermissionDenied: { accepts: ["retry"], matches: "tool_name", can: {}, handlers: everyHandler },
  PostToolUse: {
    accepts: ["classifierContext", "updatedMCPToolOutput"],
    matches: "tool_name",
    can: { block: feedback, replaceOutput: { does: "Replaces the tool's output" }, endTurn, tellModel, tellUser },
    handlers: everyHandler,
  },
  PostToolUseFailure: { matches: "tool_name", can: { block: feedback, tellModel, tellUser }, handlers: everyHandler },
  PostToolBatch: {
    can: { block: endBatch, endTurn: endBatch, tellModel, tellUser },
    handlers: everyHandler,
  },
  Elicitation: { matches: "mcp_server_name", can: { block: decline, respond }, handlers: noModel },
  ElicitationResult: { matches: "mcp_server_name", can: { block: decline, respond }, handlers: noModel },
  MessageDisplay: {
    can: { display: { does: "Replaces the text shown", readers: ["user"] } },
    handlers: noModel,
    timeout: 10,
  },
  Notification: { accepts: ["additionalContext"], matches: "notification_type", can: {}, handlers: noModel },
  SubagentStart: {
    matches: "agent_type",
    can: { tellModel: { ...tellModel, does: "The subagent reads it" } },
    handlers: noModel,
  },
  SubagentStop: {
    sendsBack: true,
    matches: "agent_type",
    can: {
      block: { does: "The subagent goes on", readers: ["model"], prevents: true },
      endTurn: { does: "The subagent ends" },
      tellModel: { does: "The subagent reads it and goes on", readers: ["model"], prevents: true },
    },
    handlers: everyHandler,
  },
  TaskCreated: {
    can: { block: { does: "The task is removed", readers: both, prevents: true } },
    handlers: everyHandler,
  },
  TaskCompleted: {
    sendsBack: true,
    can: { block: { does: "The task stays open", readers: ["model"], prevents: true } },
    handlers: everyHandler,
  },
  TeammateIdle: {
    sendsBack: true,
    can: {
      block: { does: "The teammate goes on", readers: ["model"], prevents: true },
      endTurn: { does: "The teammate stops" },
    },
    handlers: everyHandler,
  },
  Stop: {
    sendsBack: true,
    can: {
      block: { does: "The model goes on", readers: both, prevents: true },
      endTurn: { does: "The turn ends, over any block", readers: ["user"], endsTurn: true },
      tellModel: { does: "The model reads it and goes on", readers: both, prevents: true },
      tellUser,
    },
    handlers: everyHandler,
  },
  StopFailure: { matches: "error", can: {}, handlers: noModel },
  Interrupt: { can: {}, handlers: noModel },
  PreCompact: {
    matches: "trigger",
    can: { block: { does: "No compaction", readers: ["user", "modelLater"], prevents: true } },
    stdout: "summaryPrompt",
    handlers: noModel,
  },
  PostCompact: { matches: "trigger", can: {}, stdout: "echo", handlers: noModel },
  PreModelSwitch: {
    accepts: ["permissionDecision", "permissionDecisionReason"],
    matches: "to_model",
    can: {
      block: { does: "The switch is refused", readers: ["user", "modelLater"], prevents: true },
      tellUser: { ...tellUser, readers: ["user", "modelLater"] },
    },
    handlers: noModel,
  },
  PostModelSwitch: { matches: "to_model", can: { tellModel, tellUser }, stdout: "context", handlers: noModel },
  ConfigChange: {
    matches: "source",
    can: { block: { does: "The session keeps its old settings", prevents: true } },
    handlers: noModel,
  },
  CwdChanged: { accepts: ["watchPaths"], can: {}, handlers: noModel },
  DirectoryAdded: { matches: "source", can: {}, handlers: noModel },
  FileChanged: { accepts: ["watchPaths"], matches: "file_path", can: {}, handlers: noModel },
  WorktreeCreate: {
    can: { worktree: { does: "Names the folder that the hook created" } },
    stdout: "path",
    handlers: noModel,
    replacesHost: true,
  },
  WorktreeRemove: { can: {}, handlers: noModel, replacesHost: true },
  SessionEnd: { matches: "reason", can: {}, handlers: ["command", "http"], timeout: 1.5 },
} as const satisfies Record<EventName, EventSpec>;

export const events: Record<EventName, EventSpec> = table;

/** The eight stages of a session in order, each with the events that fire around it. */
export const stages: readonly { event: EventName; when: string; others: readonly EventName[] }[] = [
  {
    event: "SessionStart",
    when: "A session begins or resumes",
    others: ["Setup", "InstructionsLoaded", "ConfigChange", "DirectoryAdded", "WorktreeCreate"],
  },
  {
    event: "UserPromptSubmit",
    when: "A prompt arrives",
    others: ["UserPromptExpansion", "PreSkillShellCommand", "PreModelSwitch", "PostModelSwitch"],
  },
  { event: "PreToolUse", when: "The model calls a tool", others: ["SubagentStart", "TaskCreated"] },
  {
    event: "PermissionRequest",
    when: "The call needs approval",
    others: ["PermissionDenied", "Notification", "Elicitation", "ElicitationResult"],
  },
  {
    event: "PostToolUse",
    when: "The tool has run",
    others: ["PostToolUseFailure", "CwdChanged", "FileChanged", "TaskCompleted"],
  },
  { event: "PostToolBatch", when: "Every call of a reply is over", others: ["PreCompact", "PostCompact"] },
  {
    event: "Stop",
    when: "The model wants to end its turn",
    others: ["MessageDisplay", "SubagentStop", "TeammateIdle", "StopFailure", "Interrupt"],
  },
  { event: "SessionEnd", when: "The session closes", others: ["WorktreeRemove"] },
];

export const eventNames = Object.keys(table) as EventName[];

export type AnswerKindOf<E extends EventName> = keyof (typeof table)[E]["can"];

export const isEventName = (name: unknown): name is EventName => typeof name === "string" && Object.hasOwn(table, name);

export const canGive = (event: EventName, kind: AnswerKind): boolean => kind in table[event].can;
