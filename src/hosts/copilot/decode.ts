import type { EventName, HookEvent, ToolFields } from "../../contract/events.ts";
import type { Env } from "../../lib/dirs.ts";
import { attempt } from "../../lib/errors.ts";
import { resolvePath } from "../../lib/paths.ts";
import { commandLineOf } from "../../lib/process/ancestry.ts";
import { residentCache } from "../../lib/resident.ts";
import { isRecord } from "../../lib/text/text.ts";
import type { Call } from "../../sdk/call.ts";
import { claudeCall } from "../claude/decode.ts";
import { endingOf, exitCodeIn, isEnd } from "../ending.ts";
import type { Host, Incoming, Payload } from "../host.ts";
import { outputOf } from "../output.ts";
import { patchCall } from "../patch.ts";
import { eventCalled, renameKeys, textOr } from "../translate.ts";
import { uncheckedOutputs } from "./unchecked.ts";

// permissionRequest is left out: it fires for calls that nobody is asked about, too.
export const events: Host["events"] = {
  SessionStart: "sessionStart",
  UserPromptSubmit: "userPromptSubmitted",
  PreToolUse: "preToolUse",
  PostToolUse: "postToolUse",
  // A command that exits with an error arrives as a success.
  PostToolBatch: "postToolUse",
  PostToolUseFailure: "postToolUseFailure",
  Notification: "notification",
  Stop: "agentStop",
  SessionEnd: "sessionEnd",
};

const tools = new Map(
  Object.entries({
    bash: "Bash",
    powershell: "PowerShell",
    view: "Read",
    create: "Write",
    edit: "Edit",
    apply_patch: "Edit",
    grep: "Grep",
    rg: "Grep",
    glob: "Glob",
    task: "Agent",
    web_fetch: "WebFetch",
    ask_user: "AskUserQuestion",
  }),
);

const fileKeys = { path: "file_path", file_text: "content", old_str: "old_string", new_str: "new_string" };
const isFileTool = (tool: unknown): boolean => ["Read", "Write", "Edit"].includes(String(tool));

function inputOf(tool: unknown, given: unknown): Payload {
  // Arguments come as an object, as its JSON, or as the text of a patch.
  const input = typeof given === "string" ? (attempt(() => JSON.parse(given)) ?? { patch: given }) : given;
  return renameKeys(input, isFileTool(tool) ? fileKeys : {});
}

/** A rewritten input, back in Copilot's own field names. */
export const nativeInput = (tool: string, input: Payload): Payload =>
  renameKeys(
    input,
    isFileTool(tool) ? Object.fromEntries(Object.entries(fileKeys).map(([own, ours]) => [ours, own])) : {},
  );

/** Serves both its own camelCase payloads and those that it sends to Claude Code's entries. */
export function fieldsOf(payload: Payload): Payload {
  const fields = renameKeys(payload, {
    sessionId: "session_id",
    transcriptPath: "transcript_path",
    toolName: "tool_name",
    toolArgs: "tool_input",
    toolResult: "tool_result",
  });
  const tool = tools.get(String(fields.tool_name)) ?? fields.tool_name;
  const result = isRecord(fields.tool_result)
    ? textOr(fields.tool_result.textResultForLlm ?? fields.tool_result.text_result_for_llm, "")
    : "";
  return {
    ...fields,
    tool_name: tool,
    tool_input: inputOf(tool, fields.tool_input),
    tool_response: result,
    error: fields.error ?? (/ with exit code [1-9]\d*>\s*$/.test(result.slice(-100)) ? result : undefined),
    source: fields.source === "new" ? "startup" : fields.source,
  };
}

/** Its own payloads do not name their event. Where the entry does not either, a field gives it away. */
const eventByField = {
  toolResult: "postToolUse",
  error: "postToolUseFailure",
  toolName: "preToolUse",
  prompt: "userPromptSubmitted",
  stopReason: "agentStop",
  source: "sessionStart",
  reason: "sessionEnd",
};

export function eventOf(payload: Payload, fields: Payload, hint: string | undefined): EventName | undefined {
  const given =
    payload.hook_event_name ??
    payload.hookName ??
    hint ??
    Object.entries(eventByField).find(([field]) => field in payload)?.[1];
  const name = eventCalled(events, given) ?? (Object.hasOwn(events, String(given)) ? (given as EventName) : undefined);
  return name === "PostToolUse" && fields.error ? "PostToolUseFailure" : name;
}

/** A command can print this too, so the file must have a name that only Copilot gives. */
const savedOutput =
  /^Output too large to read at once [^\n]*Saved to: ([^\n]*[/\\]\d+-copilot-tool-output-[\w-]+\.txt)$/m;

/** A tool's own error, unlike a command's, comes with no result, and cannot be replaced. */
export function wayBackOf(event: HookEvent, fields: Payload): Pick<Incoming, "ended" | "output"> {
  if (event.hook_event_name === "Stop") return { output: outputOf(uncheckedOutputs(event.transcript_path), false) };
  if (!isEnd(event)) return {};
  const hasResult = isRecord(fields.tool_result);
  const text = textOr(hasResult ? fields.tool_response : fields.error, "");
  const exit = text.slice(-100).match(/ with exit code (\d+)>\s*$/);
  const background = hasResult && event.tool_name === "Bash" && !exit;
  return endingOf(event, outputOf(text, hasResult, text.slice(0, 2000).match(savedOutput)?.slice(1)), {
    result: fields.tool_result ?? fields.error,
    background,
    exitCode: background ? undefined : exitCodeIn(event, exit),
  });
}

export function toCall(fields: ToolFields, cwd: string, env: Env): Call {
  const { tool_name: tool, tool_input: input } = fields;
  if (tool === "Edit" && !("file_path" in input)) return patchCall({ tool, input }, input.patch ?? input.input, cwd);
  const call = claudeCall(fields, cwd, env);
  if (call.kind === "read" && input.paths)
    return { ...call, paths: [input.paths].flat().map((path) => resolvePath(cwd, String(path))) };
  // An MCP tool is named `<server>-<tool>`; none of its own has a hyphen.
  const [, server, name] = tool.match(/^(.+)-([^-]+)$/) ?? [];
  return server && name ? { tool: `mcp__${server}__${name}`, input, kind: "mcp", server, name } : call;
}

const attendedByPid = residentCache<boolean>("copilot.attended");

/** Copilot's events do not say, but its arguments do. Asking can start `ps`, so the answer is kept for the session. */
export function isAttended({ pid, id }: { pid?: number; id: string }): boolean {
  if (!pid) return false;
  return attendedByPid(String(pid), id, () => {
    const line = commandLineOf(pid);
    const [program = ""] = line.split(" -");
    return program.includes("copilot") && !/ (-p|--prompt|--acp|--headless|--server)([ =]|$)/.test(line);
  });
}
