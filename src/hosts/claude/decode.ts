import { join } from "node:path";
import type { HookEvent, ToolFields } from "../../contract/events.ts";
import { isEventName } from "../../contract/table.ts";
import { askHoldsInAutoSince, isOlder } from "../../contract/versions.ts";
import { dirsOf, type Env } from "../../lib/dirs.ts";
import { resolvePath } from "../../lib/paths.ts";
import { isRecord } from "../../lib/text/text.ts";
import { type Call, shellCall } from "../../sdk/call.ts";
import type { Host, Incoming } from "../host.ts";
import { outputOf } from "../output.ts";
import { isManagedRoute } from "../own-entry.ts";
import { textOr } from "../translate.ts";
import { failedShellOutput, shellFailedEvent, wayBackOf } from "./ending.ts";
import { modRoute, notRunEvent, textEvent } from "./mod/protocol.ts";
import { standsDown } from "./precedence.ts";

export function claudeCall({ tool_name: tool, tool_input, tool_use_id: id }: ToolFields, cwd: string, env: Env): Call {
  if (typeof tool !== "string") throw new Error("the event names no tool");
  const input = isRecord(tool_input) ? tool_input : {};
  const base = { tool, id, input };
  const field = (name: string): string => {
    const value = input[name];
    if (typeof value !== "string") throw new Error(`the ${tool} call has no ${name}`);
    return value;
  };
  const absolute = (path: string): string =>
    resolvePath(cwd, /^~([/\\]|$)/.test(path) ? join(dirsOf(env).home, path.slice(1)) : path);

  switch (tool) {
    case "Monitor":
      return "command" in input ? shellCall(base, { command: field("command"), cwd, env }) : { ...base, kind: "other" };
    case "Bash":
      return shellCall(base, { command: field("command"), cwd, env });
    case "PowerShell":
      return shellCall(base, { command: field("command"), cwd, env, dialect: "powershell" });
    case "Read":
      return { ...base, kind: "read", paths: [absolute(field("file_path"))] };
    case "Grep":
    case "Glob": {
      const search = {
        pattern: textOr(input.pattern, ""),
        glob: textOr(input.glob, undefined),
        content: tool === "Grep",
      };
      return { ...base, kind: "read", paths: [absolute(textOr(input.path, "."))], search };
    }
    case "Write":
    case "Edit":
    case "MultiEdit":
      return { ...base, kind: "write", paths: [absolute(field("file_path"))], deletes: [] };
    case "NotebookEdit":
      return { ...base, kind: "write", paths: [absolute(field("notebook_path"))], deletes: [] };
    default: {
      const [, server, name] = tool.match(/^mcp__(.+?)__(.+)$/) ?? [];
      return server && name ? { ...base, kind: "mcp", server, name } : { ...base, kind: "other" };
    }
  }
}

/** The host's events that the mod's own two are answered as. */
const modEvents = new Map([
  [notRunEvent, "PostToolUseFailure"],
  [textEvent, "PostToolUse"],
  [shellFailedEvent, "PostToolUse"],
]);

/**
 * After a PostToolUseFailure, managed hooks get the same call again as a PostToolUse, with the error as its result. An MCP
 * tool's real result can look the same. The repeat is only masked, which withholds the error should the mod not have.
 */
const repeatsFailure = ({
  hook_event_name: name,
  tool_name: tool,
  tool_response: result,
}: Record<string, unknown>): boolean =>
  name === "PostToolUse" && !String(tool).startsWith("mcp__") && textOr(result, "").startsWith("Error: ");

/** Older versions, such as 2.1.240, say only how they were started: `-p` and the SDKs have other names. */
function isAttended({ CLAUDE_CODE_SESSION_ATTENDED: attended, CLAUDE_CODE_ENTRYPOINT: entry = "" }: Env): boolean {
  return attended === undefined ? ["cli", "claude-vscode", "claude-desktop"].includes(entry) : attended === "1";
}

/** The host names its version in AI_AGENT. One that neither does so nor says whether it is attended counts as old. */
function overridesAsk({ permission_mode: mode }: Record<string, unknown>, env: Env): boolean {
  if (mode !== "auto" || env.CLAUDE_CODE_SESSION_ATTENDED !== undefined) return false;
  const version = env.AI_AGENT?.match(/^claude-code[_/](\d+)[-.](\d+)[-.](\d+)/)
    ?.slice(1)
    .join(".");
  return isOlder(version ?? "0", askHoldsInAutoSince);
}

export function decode(
  payload: Record<string, unknown>,
  env: Env,
  hint?: string,
  route?: string,
): Incoming | undefined {
  const given = payload.hook_event_name ?? hint ?? (payload.tool_name ? "PreToolUse" : undefined);
  const name = modEvents.get(String(given)) ?? given;
  const viaMod = route === modRoute || (env.CLAUDE_PID !== undefined && env.TENTERHOOK_MOD === env.CLAUDE_PID);
  if (!isEventName(name) || standsDown(route, env)) return undefined;
  const repeated = isManagedRoute(route) && repeatsFailure(payload);
  const cwd = textOr(payload.cwd, env.CLAUDE_PROJECT_DIR ?? env.PWD ?? "/");
  const id = textOr(payload.session_id, env.CLAUDE_CODE_SESSION_ID ?? "unknown");
  const event = { ...payload, hook_event_name: name, cwd, session_id: id } as HookEvent;
  const session = {
    host: "claude",
    id,
    agent: event.agent_id ? { id: event.agent_id, type: event.agent_type ?? "" } : undefined,
    attended: isAttended(env),
    canAsk: !overridesAsk(payload, env),
    replaces: viaMod ? ("all" as const) : ("successes" as const),
    pid: Number(env.CLAUDE_PID) || undefined,
  };
  return {
    event,
    session,
    startedIn: env.CLAUDE_PROJECT_DIR,
    toCall: (tool) => claudeCall(tool, cwd, env),
    ...(given === textEvent
      ? { output: outputOf(payload.text, true) }
      : given === shellFailedEvent
        ? failedShellOutput(env.TENTERHOOK_OUTPUT ?? "", id)
        : wayBackOf(event, viaMod, given !== notRunEvent)),
    ...(repeated && { ended: undefined }),
    ...((name !== given || repeated) && { wayBackOnly: true }),
  };
}

export const sample: Host["sample"] = (command, cwd, session_id) => ({
  session_id,
  cwd,
  hook_event_name: "PreToolUse",
  tool_name: "Bash",
  tool_input: { command },
});
