import { join, resolve } from "node:path";
import type { EventFields, EventName, HookEvent } from "../contract/events.ts";
import { probeSession } from "./feature.ts";

/** An event whose fields are all optional, except its name. */
export type PartialEvent<E extends EventName = EventName> = {
  [Name in E]: Partial<HookEvent<Name>> & { hook_event_name: Name };
}[E];

const noTranscript = (cwd: string): string => `${cwd}/.claude/no-transcript.jsonl`;

const model = "claude-opus-5-6";
const turn = { prompt_id: "00000000-0000-4000-8000-000000000001", permission_mode: "default" };
const modelFields = { effort: { level: "medium" }, model, context_window: { context_window_size: 1_000_000 } };
const inLoop = { ...turn, ...modelFields };
const request = { ...inLoop, tool_name: "Bash", tool_input: { command: "git status" } };
const call = { ...request, tool_use_id: "toolu_1" };
const stop = {
  ...inLoop,
  stop_hook_active: false,
  last_assistant_message: "Done.",
  background_tasks: [],
  session_crons: [],
};
const subagent = { agent_id: "a0000000000000001", agent_type: "general-purpose" };
const task = { task_id: "1", task_subject: "Write tests", task_description: "Cover the parser" };
const modelSwitch = {
  from_model: model,
  to_model: "claude-haiku-5-5",
  requested_model: "haiku",
  source: "command",
  context_tokens: 2500,
  prompt_cache_warm: false,
  cache_ttl: "5m",
  estimated_cache_write_usd: 0.0003,
  pricing: "catalog",
};

/** What the host sends in an ordinary session. */
const typical: { [E in EventName]: (cwd: string) => EventFields[E] } = {
  Setup: () => ({ trigger: "init" }),
  SessionStart: () => ({ source: "startup", model }),
  InstructionsLoaded: (cwd) => ({
    file_path: join(cwd, "CLAUDE.md"),
    memory_type: "Project",
    load_reason: "session_start",
  }),
  UserPromptSubmit: () => ({ ...turn, prompt: "Fix the failing test" }),
  UserPromptExpansion: () => ({
    ...turn,
    expansion_type: "slash_command",
    command_name: "deploy",
    command_args: "staging",
    command_source: "projectSettings",
    prompt: "/deploy staging",
  }),
  PreSkillShellCommand: () => ({
    ...call,
    command_name: "deploy",
    command_source: "projectSettings",
    invoked_by: "user",
  }),
  PreToolUse: () => call,
  PermissionRequest: () => ({ ...request, permission_suggestions: [] }),
  PermissionDenied: () => ({ ...call, reason: "Classifier unavailable" }),
  PostToolUse: () => ({
    ...call,
    tool_response: { stdout: "", stderr: "", interrupted: false, isImage: false },
    duration_ms: 9,
  }),
  PostToolUseFailure: () => ({ ...call, error: "Exit code 1", is_interrupt: false, duration_ms: 9 }),
  PostToolBatch: () => ({
    ...inLoop,
    tool_calls: [{ tool_name: "Bash", tool_input: call.tool_input, tool_use_id: call.tool_use_id, tool_response: "" }],
  }),
  Elicitation: () => ({
    mcp_server_name: "lab",
    message: "Which environment?",
    mode: "form",
    requested_schema: { type: "object" },
  }),
  ElicitationResult: () => ({ mcp_server_name: "lab", mode: "form", action: "accept" }),
  MessageDisplay: () => ({ turn_id: turn.prompt_id, message_id: "msg_1", index: 0, final: true, delta: "Done." }),
  Notification: () => ({ message: "Claude needs your permission", notification_type: "permission_prompt" }),
  SubagentStart: () => subagent,
  SubagentStop: (cwd) => ({ ...stop, ...subagent, agent_transcript_path: noTranscript(cwd) }),
  TaskCreated: () => task,
  TaskCompleted: () => task,
  TeammateIdle: () => ({
    ...turn,
    ...subagent,
    agent_type: "builder",
    teammate_name: "builder",
    team_name: "session-1",
  }),
  Stop: () => stop,
  StopFailure: () => ({ ...modelFields, error: "rate_limit", last_assistant_message: "Rate limit reached" }),
  Interrupt: () => ({ ...inLoop, source: "user", reason: "stop", via: "client" }),
  PreCompact: () => ({ trigger: "manual", custom_instructions: null }),
  PostCompact: () => ({ trigger: "manual", compact_summary: "<summary>The tests pass.</summary>" }),
  PreModelSwitch: () => modelSwitch,
  PostModelSwitch: () => modelSwitch,
  ConfigChange: (cwd) => ({ source: "project_settings", file_path: join(cwd, ".claude/settings.json") }),
  CwdChanged: (cwd) => ({ old_cwd: cwd, new_cwd: join(cwd, "src") }),
  DirectoryAdded: (cwd) => ({ directory: join(cwd, "lib"), source: "register_repo_root" }),
  FileChanged: (cwd) => ({ file_path: join(cwd, ".env"), event: "change" }),
  WorktreeCreate: () => ({ name: "feature" }),
  WorktreeRemove: (cwd) => ({ worktree_path: join(cwd, ".claude/worktrees/feature") }),
  SessionEnd: () => ({ reason: "other" }),
};

/** A whole event from the fields that matter. Its session is one that no watcher records. */
export function buildEvent<E extends EventName>(fields: PartialEvent<E>): HookEvent<E> {
  const { hook_event_name, cwd = resolve(".") } = fields as PartialEvent;
  const common = { session_id: probeSession, transcript_path: noTranscript(cwd), cwd };
  return Object.assign(common, typical[hook_event_name](cwd), fields, { cwd }) as unknown as HookEvent<E>;
}

type CallFields = Partial<HookEvent<"PreToolUse">>;

/** The PreToolUse event of any tool. A `file_path` is made absolute, as the host makes it. */
export function toolCall(
  tool: string,
  input: Record<string, unknown>,
  fields: CallFields = {},
): HookEvent<"PreToolUse"> {
  const path = typeof input.file_path === "string" && { file_path: resolve(fields.cwd ?? ".", input.file_path) };
  return buildEvent({ hook_event_name: "PreToolUse", tool_name: tool, tool_input: { ...input, ...path }, ...fields });
}

export const bash = (command: string, fields?: CallFields): HookEvent<"PreToolUse"> =>
  toolCall("Bash", { command }, fields);

export const read = (path: string, fields?: CallFields): HookEvent<"PreToolUse"> =>
  toolCall("Read", { file_path: path }, fields);

export const write = (path: string, content = "", fields?: CallFields): HookEvent<"PreToolUse"> =>
  toolCall("Write", { file_path: path, content }, fields);

export const edit = (path: string, from: string, to: string, fields?: CallFields): HookEvent<"PreToolUse"> =>
  toolCall("Edit", { file_path: path, old_string: from, new_string: to, replace_all: false }, fields);
