/** The 35 hook events, with Claude Code's field names. Other hosts are decoded to the same shapes. */

export interface CommonFields {
  session_id: string;
  transcript_path: string;
  cwd: string;
  prompt_id?: string;
  permission_mode?: string;
  model?: string;
  effort?: { level: string };
  context_window?: { context_window_size: number };
  /** Set inside a subagent or a teammate. */
  agent_id?: string;
  agent_type?: string;
}

export interface ToolFields {
  tool_name: string;
  tool_input: Record<string, unknown>;
  tool_use_id?: string;
  mcp_server?: { name: string; source: string };
}

export interface BackgroundTask {
  id: string;
  type: string;
  status: string;
  description: string;
  command?: string;
  agent_type?: string;
}

interface StopFields {
  stop_hook_active: boolean;
  last_assistant_message?: string;
  background_tasks?: BackgroundTask[];
  session_crons?: unknown[];
}

interface TaskFields {
  task_id: string;
  task_subject: string;
  task_description?: string;
  teammate_name?: string;
  team_name?: string;
}

interface ModelSwitchFields {
  from_model: string;
  to_model: string;
  requested_model?: string;
  source: string;
  context_tokens?: number;
  prompt_cache_warm?: boolean;
  cache_ttl?: string;
  estimated_cache_write_usd?: number;
  pricing?: string;
}

export interface EventFields {
  Setup: { trigger: "init" | "maintenance" };
  SessionStart: { source: "startup" | "resume" | "clear" | "compact" | "fork"; seconds_since_last_response?: number };
  InstructionsLoaded: {
    file_path: string;
    memory_type: string;
    load_reason: string;
    parent_file_path?: string;
    trigger_file_path?: string;
  };
  UserPromptSubmit: { prompt: string };
  UserPromptExpansion: {
    expansion_type: string;
    command_name: string;
    command_args: string;
    command_source?: string;
    prompt: string;
  };
  PreSkillShellCommand: ToolFields & { command_name: string; command_source: string; invoked_by: string };
  PreToolUse: ToolFields;
  PermissionRequest: ToolFields & { permission_suggestions?: unknown[] };
  PermissionDenied: ToolFields & { reason: string };
  PostToolUse: ToolFields & { tool_response: unknown; duration_ms?: number };
  PostToolUseFailure: ToolFields & { error: string; is_interrupt?: boolean; duration_ms?: number };
  PostToolBatch: { tool_calls: (ToolFields & { tool_response?: unknown })[] };
  Elicitation: { mcp_server_name: string; message: string; mode?: string; url?: string; requested_schema?: unknown };
  ElicitationResult: { mcp_server_name: string; mode?: string; action: string; content?: Record<string, unknown> };
  MessageDisplay: { turn_id: string; message_id: string; index: number; final: boolean; delta: string };
  Notification: { message: string; title?: string; notification_type: string };
  SubagentStart: { agent_id: string; agent_type: string };
  SubagentStop: StopFields & { agent_id: string; agent_type: string; agent_transcript_path?: string };
  TaskCreated: TaskFields;
  TaskCompleted: TaskFields;
  TeammateIdle: { teammate_name: string; team_name: string };
  Stop: StopFields;
  StopFailure: { error: string; error_details?: string; last_assistant_message?: string };
  Interrupt: { source: string; reason: string; via: string };
  PreCompact: { trigger: "manual" | "auto"; custom_instructions: string | null };
  PostCompact: { trigger: "manual" | "auto"; compact_summary: string };
  PreModelSwitch: ModelSwitchFields;
  PostModelSwitch: ModelSwitchFields;
  ConfigChange: { source: string; file_path?: string };
  CwdChanged: { old_cwd: string; new_cwd: string };
  DirectoryAdded: { directory: string; source: string };
  FileChanged: { file_path: string; event: string };
  WorktreeCreate: { name: string };
  WorktreeRemove: { worktree_path: string };
  SessionEnd: { reason: string };
}

export type EventName = keyof EventFields;

/** One event's payload. With no argument, the union of all, told apart by `hook_event_name`. */
export type HookEvent<E extends EventName = EventName> = {
  [Name in E]: CommonFields & EventFields[Name] & { hook_event_name: Name };
}[E];

/** The events that concern one tool call. */
export type ToolEventName = { [E in EventName]: EventFields[E] extends ToolFields ? E : never }[EventName];
