import { matcherMatches } from "../contract/matcher.ts";
import type { Group } from "./model.ts";

/** Claude Code's built-in tools. New ones keep coming, so a name that is not here proves little. */
export const toolNames =
  `Bash Edit Write Read Glob Grep Agent Task WebFetch WebSearch NotebookEdit PowerShell Monitor Skill
  AskUserQuestion EnterPlanMode ExitPlanMode EnterWorktree ExitWorktree TodoWrite TaskCreate TaskGet TaskUpdate TaskList
  TaskStop TaskOutput KillShell KillBash BashOutput CronCreate CronDelete CronList ScheduleWakeup RemoteTrigger SendMessage
  TeamCreate TeamDelete ToolSearch LSP Workflow Artifact PushNotification StructuredOutput ListMcpResourcesTool
  ReadMcpResourceTool`.split(/\s+/);

/** Tools that are gone, and names that people expect, with the tool that does the work. */
export const toolMeant = new Map(
  Object.entries({
    Edit: "MultiEdit EditFile FileEdit Update StrReplace str_replace_editor edit_file replace apply_patch",
    Write: "WriteFile FileWrite Create CreateFile write_file create_file",
    Read: "ReadFile FileRead View NotebookRead read_file",
    Bash: "Shell Terminal BashTool RunCommand LS run_shell_command",
    Skill: "SlashCommand",
  }).flatMap(([tool, names]) => names.split(" ").map((name) => [name, tool] as const)),
);

/** The fields of `tool_input`, for the tools whose input is settled. */
export const toolInputs = new Map([
  ["Bash", ["command", "description", "timeout", "run_in_background", "dangerouslyDisableSandbox", "allowed_domains"]],
  ["Edit", ["file_path", "old_string", "new_string", "replace_all"]],
  ["MultiEdit", ["file_path", "edits"]],
  ["Write", ["file_path", "content"]],
  ["Read", ["file_path", "offset", "limit", "pages", "allow_large"]],
  ["NotebookEdit", ["notebook_path", "cell_id", "new_source", "cell_type", "edit_mode"]],
  ["WebFetch", ["url", "prompt", "offset"]],
]);

/** A pattern that could take very long to try, so lint does not try it. */
export const mayBacktrack = (matcher = ""): boolean =>
  matcher.length > 2000 ||
  /\)[*+{]/.test(matcher) ||
  matcher.split("|").some((part) => part.split(/[*+?{]/).length > 8);

export const takesTool = ({ matcher }: Pick<Group, "matcher">, tool: string): boolean =>
  !mayBacktrack(matcher) && matcherMatches("PreToolUse", matcher, tool);
