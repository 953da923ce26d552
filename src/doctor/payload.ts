import type { EventName } from "../contract/events.ts";

// The fields of Claude Code's hook inputs, from its published types.

const always =
  "session_id transcript_path cwd hook_event_name prompt_id permission_mode agent_id agent_type effort model context_window";
const call = "tool_name tool_input tool_use_id mcp_server";
const stop = "stop_hook_active last_assistant_message background_tasks session_crons";
const task = "task_id task_subject task_description teammate_name team_name";
const cache = "context_tokens estimated_cache_write_usd";
const modelSwitch = `from_model to_model requested_model source prompt_cache_warm cache_ttl pricing ${cache}`;

const own: Record<EventName, string> = {
  Setup: "trigger",
  SessionStart: `source session_title seconds_since_last_response prompt_cache_likely_expired ${cache}`,
  InstructionsLoaded: "file_path memory_type load_reason globs trigger_file_path parent_file_path",
  UserPromptSubmit: "prompt source session_title attachments",
  UserPromptExpansion: "expansion_type command_name command_args command_source prompt",
  PreSkillShellCommand: `${call} command_name command_source invoked_by`,
  PreToolUse: call,
  PermissionRequest: `${call} permission_suggestions`,
  PermissionDenied: `${call} reason`,
  PostToolUse: `${call} tool_response duration_ms`,
  PostToolUseFailure: `${call} error is_interrupt duration_ms`,
  PostToolBatch: "tool_calls",
  Elicitation: "mcp_server_name message mode url elicitation_id requested_schema",
  ElicitationResult: "mcp_server_name elicitation_id mode action content",
  MessageDisplay: "turn_id message_id index final delta",
  Notification: "message title notification_type",
  SubagentStart: "",
  SubagentStop: `${stop} agent_transcript_path`,
  TaskCreated: task,
  TaskCompleted: task,
  TeammateIdle: "teammate_name team_name",
  Stop: stop,
  StopFailure: "error error_details last_assistant_message",
  Interrupt: "source reason via",
  PreCompact: "trigger custom_instructions",
  PostCompact: "trigger compact_summary",
  PreModelSwitch: modelSwitch,
  PostModelSwitch: modelSwitch,
  ConfigChange: "source file_path",
  CwdChanged: "old_cwd new_cwd",
  DirectoryAdded: "directory source",
  FileChanged: "file_path event",
  WorktreeCreate: "name",
  WorktreeRemove: "worktree_path",
  SessionEnd: "reason",
};

export const fieldsOf = (event: EventName): string[] => `${always} ${own[event]}`.trim().split(" ");

/** All that a matcher can be compared with, on events where the list is closed. */
export const matcherValues: Partial<Record<EventName, string[]>> = {
  Setup: ["init", "maintenance"],
  SessionStart: ["startup", "resume", "clear", "compact", "fork"],
  SessionEnd: ["clear", "resume", "logout", "prompt_input_exit", "bypass_permissions_disabled", "other"],
  PreCompact: ["manual", "auto"],
  PostCompact: ["manual", "auto"],
  ConfigChange: ["user_settings", "project_settings", "local_settings", "policy_settings", "skills"],
  InstructionsLoaded: ["session_start", "nested_traversal", "path_glob_match", "include", "compact"],
  DirectoryAdded: ["slash_command", "register_repo_root"],
};
