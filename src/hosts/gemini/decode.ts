import type { HookEvent, ToolFields } from "../../contract/events.ts";
import type { Env } from "../../lib/dirs.ts";
import { resolvePath } from "../../lib/paths.ts";
import { isRecord } from "../../lib/text/text.ts";
import type { Call } from "../../sdk/call.ts";
import { claudeCall } from "../claude/decode.ts";
import { endingOf, exitCodeIn, isEnd } from "../ending.ts";
import type { Host, Incoming, Payload } from "../host.ts";
import { outputOf, resultText } from "../output.ts";
import { renameKeys, textOr } from "../translate.ts";
import { uncheckedOutputs } from "./unchecked.ts";

// PreCompress is left out: it fires before every model turn, whether or not anything is compressed.
export const events: Host["events"] = {
  SessionStart: "SessionStart",
  UserPromptSubmit: "BeforeAgent",
  PreToolUse: "BeforeTool",
  PostToolUse: "AfterTool",
  PostToolUseFailure: "AfterTool",
  Notification: "Notification",
  Stop: "AfterAgent",
  SessionEnd: "SessionEnd",
};

const tools = new Map(
  Object.entries({
    run_shell_command: "Bash",
    read_file: "Read",
    write_file: "Write",
    replace: "Edit",
    grep_search: "Grep",
    search_file_content: "Grep",
    glob: "Glob",
    list_directory: "Glob",
    web_fetch: "WebFetch",
    google_web_search: "WebSearch",
    invoke_agent: "Agent",
    ask_user: "AskUserQuestion",
  }),
);

function toolName({ tool_name, mcp_context }: Payload): unknown {
  if (isRecord(mcp_context)) return `mcp__${mcp_context.server_name}__${mcp_context.tool_name}`;
  return tools.get(String(tool_name)) ?? tool_name;
}

/** A failure arrives as an ordinary result. */
export function failureIn({ tool_name, tool_response: response }: Payload): string | undefined {
  if (!isRecord(response)) return undefined;
  if (isRecord(response.error)) return textOr(response.error.message, "The tool failed.");
  const text = textOr(response.llmContent, "");
  return tool_name === "run_shell_command" && /^Exit Code: [1-9]/m.test(text.slice(-300)) ? text : undefined;
}

export const fieldsOf = (payload: Payload): Payload => ({
  ...payload,
  tool_name: toolName(payload),
  error: failureIn(payload),
  last_assistant_message: payload.prompt_response,
  notification_type: payload.notification_type === "ToolPermission" ? "permission_prompt" : payload.notification_type,
});

export function wayBackOf(event: HookEvent, { tool_response: result }: Payload): Pick<Incoming, "ended" | "output"> {
  if (event.hook_event_name === "Stop") return { output: outputOf(uncheckedOutputs(event.transcript_path), false) };
  if (!isEnd(event)) return {};
  const { llmContent, error } = isRecord(result) ? result : { llmContent: result, error: undefined };
  const text = resultText([llmContent, isRecord(error) && error.message !== llmContent ? error.message : ""]);
  const background = event.tool_input?.is_background === true;
  const exitCode = background ? undefined : exitCodeIn(event, text.slice(-300).match(/^Exit Code: (\d+)/m));
  return endingOf(event, outputOf(text, true), { result, background, exitCode });
}

export function toCall(fields: ToolFields, cwd: string, env: Env): Call {
  const { tool_name: tool, tool_input: input } = fields;
  if (tool === "Bash") return claudeCall(fields, resolvePath(cwd, textOr(input.dir_path, ".")), env);
  if (tool === "read_many_files") {
    const patterns = [input.include ?? []].flat().map(String);
    return {
      tool: "Grep",
      input,
      kind: "read",
      paths: [cwd],
      search: { pattern: "", glob: `{${patterns.join(",")},}`, content: true },
    };
  }
  if (tool !== "Grep" && tool !== "Glob") return claudeCall(fields, cwd, env);
  return claudeCall(
    { ...fields, tool_input: renameKeys(input, { dir_path: "path", include_pattern: "glob" }) },
    cwd,
    env,
  );
}
