import type { OtherCall, ReadCall, ShellCall, WriteCall } from "./call.ts";

/** Claude Code's tools: the kind of call that each makes, and its input. */
export interface Tools {
  Bash: [ShellCall, { command: string; description?: string; timeout?: number; run_in_background?: boolean }];
  PowerShell: [ShellCall, { command: string; description?: string; timeout?: number }];
  Read: [ReadCall, { file_path: string; offset?: number; limit?: number }];
  Glob: [ReadCall, { pattern: string; path?: string }];
  Grep: [ReadCall, { pattern: string; path?: string; glob?: string; output_mode?: string }];
  Write: [WriteCall, { file_path: string; content: string }];
  Edit: [WriteCall, { file_path: string; old_string: string; new_string: string; replace_all?: boolean }];
  NotebookEdit: [WriteCall, { notebook_path: string; new_source: string; cell_id?: string; edit_mode?: string }];
  WebFetch: [OtherCall, { url: string; prompt: string }];
  WebSearch: [OtherCall, { query: string; allowed_domains?: string[]; blocked_domains?: string[] }];
  Agent: [OtherCall, { description: string; prompt: string; subagent_type?: string; model?: string }];
  Skill: [OtherCall, { skill: string; args?: string }];
}

export const toolNames = [
  "Bash",
  "PowerShell",
  "Read",
  "Glob",
  "Grep",
  "Write",
  "Edit",
  "NotebookEdit",
  "WebFetch",
  "WebSearch",
  "Agent",
  "Skill",
] satisfies (keyof Tools)[];

/** The tools whose calls are of the kind `write`, for a `Need`. */
export const writeTools = ["Edit", "MultiEdit", "NotebookEdit", "Write"] as const;

export type CallOf<Tool extends keyof Tools> = Omit<Tools[Tool][0], "input"> & { input: Tools[Tool][1] };
