import type { ToolFields } from "../../contract/events.ts";
import type { Env } from "../../lib/dirs.ts";
import { attempt } from "../../lib/errors.ts";
import { readText } from "../../lib/fs/files.ts";
import { resolvePath } from "../../lib/paths.ts";
import type { Call } from "../../sdk/call.ts";
import { claudeCall } from "../claude/decode.ts";
import { endingOf, isEnd } from "../ending.ts";
import type { Host, Payload } from "../host.ts";
import { outputOf, resultText } from "../output.ts";
import {
  entriesBy,
  eventCalled,
  fromFacts,
  incomingFrom,
  jsonOrNothing,
  portableAnswer,
  renameKeys,
  textOr,
} from "../translate.ts";
import facts from "./facts.ts";

const events: Host["events"] = {
  SessionStart: "sessionStart",
  UserPromptSubmit: "beforeSubmitPrompt",
  PreToolUse: "preToolUse",
  PostToolUse: "postToolUse",
  PostToolUseFailure: "postToolUseFailure",
  Stop: "stop",
  SessionEnd: "sessionEnd",
};

const rootOf = ({ workspace_roots: roots }: Payload): string | undefined =>
  Array.isArray(roots) ? textOr(roots[0], undefined) : undefined;

const toolName = (name: unknown): unknown =>
  name === "Shell" ? "Bash" : typeof name === "string" ? name.replace(/^MCP:/, "mcp__cursor__") : name;

function toCall(fields: ToolFields, cwd: string, env: Env): Call {
  const { tool_name: tool, tool_input: input } = fields;
  if (tool === "Bash") return claudeCall(fields, resolvePath(cwd, textOr(input.working_directory, ".")), env);
  if (tool === "Grep") return claudeCall({ ...fields, tool_input: renameKeys(input, { file_path: "path" }) }, cwd, env);
  if (!["Read", "Write", "Delete"].includes(tool)) return claudeCall(fields, cwd, env);
  const call = claudeCall(
    { ...fields, tool_name: tool === "Read" ? tool : "Write", tool_input: renameKeys(input, { path: "file_path" }) },
    cwd,
    env,
  );
  return tool === "Delete" && call.kind === "write" ? { ...call, deletes: call.paths } : call;
}

/** A turn that was cut short fires `stop` too. */
const endings = { aborted: "Interrupt", error: "StopFailure" } as const;

export const cursor: Host = {
  ...fromFacts(facts),
  events,
  // preToolUse accepts "ask" and does not enforce it.
  canAsk: false,
  replaces: "nothing",
  untested: true,
  emptySettings: '{\n  "version": 1\n}\n',

  claims: (payload) => "cursor_version" in payload,

  hasOwnEntries: (payload, env) =>
    (["user", "project"] as const).some((scope) =>
      attempt(() => readText(cursor.settingsFile(scope, env, rootOf(payload) ?? "/")))?.includes("/tenterhook/"),
    ),

  sample: (command, cwd, conversation_id) => ({
    conversation_id,
    cwd,
    hook_event_name: "preToolUse",
    tool_name: "Shell",
    tool_input: { command },
  }),

  decode(payload, env, hint) {
    const known =
      eventCalled(events, payload.hook_event_name ?? hint) ??
      eventCalled(events, events[hint as keyof typeof events] ?? "");
    const name = (known === "Stop" && endings[payload.status as keyof typeof endings]) || known;
    const fields = {
      source: "startup",
      ...renameKeys(payload, { tool_output: "tool_response", error_message: "error", duration: "duration_ms" }),
      session_id: payload.conversation_id ?? payload.session_id,
      cwd: textOr(payload.cwd, rootOf(payload)),
      tool_name: toolName(payload.tool_name),
      stop_hook_active: Number(payload.loop_count) > 0,
    };
    // Cursor starts hooks through a helper, whose end says nothing of the session's.
    const incoming = name && incomingFrom(cursor, name, fields, { PWD: env.PWD });
    if (!incoming) return undefined;
    const { event } = incoming;
    return {
      ...incoming,
      ...(isEnd(event) && endingOf(event, outputOf(resultText([payload.tool_output, payload.error_message]), false))),
      toCall: (tool) => toCall(tool, event.cwd, env),
    };
  },

  encode(outcome, incoming) {
    const { refusal, context, input } = portableAnswer(outcome, incoming);
    switch (incoming.event.hook_event_name) {
      case "PreToolUse":
        if (refusal) return JSON.stringify({ permission: "deny", agent_message: refusal, user_message: refusal });
        return input ? JSON.stringify({ permission: "allow", updated_input: input }) : "";
      case "UserPromptSubmit":
        return refusal ? JSON.stringify({ continue: false, user_message: refusal }) : "";
      case "Stop":
        return jsonOrNothing({ followup_message: refusal });
      default:
        return jsonOrNothing({ additional_context: context });
    }
  },

  entries: (subscriptions, handlerFor) =>
    entriesBy(events, subscriptions, (name, timeout) => ({ ...handlerFor(name), timeout })),

  timeoutMs: ({ timeout = 30 }) => Number(timeout) * 1000,

  approval: (scope) => (scope === "project" ? "Cursor runs a project's hooks only in a trusted workspace." : undefined),
};
