import type { EventName } from "../../contract/events.ts";
import { claudeCall, sample } from "../claude/decode.ts";
import { blockReasonFor, endingOf, isEnd } from "../ending.ts";
import type { Host } from "../host.ts";
import { outputOf, resultText } from "../output.ts";
import { patchCall } from "../patch.ts";
import {
  entriesBy,
  eventCalled,
  fromFacts,
  incomingFrom,
  isEmpty,
  jsonOrNothing,
  portableAnswer,
} from "../translate.ts";
import facts from "./facts.ts";
import { uncheckedOutputs } from "./unchecked.ts";

const shared = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PermissionRequest",
  "PostToolUse",
  "SubagentStart",
  "SubagentStop",
  "Stop",
  "Interrupt",
  "PreCompact",
  "PostCompact",
  "SessionEnd",
] as const;

// There is no batch event. The end of a call is what shows that a wait for permission is over.
const events: Host["events"] = {
  ...Object.fromEntries(shared.map((name) => [name, name])),
  PostToolBatch: "PostToolUse",
};

/** Any change to an entry silently revokes the person's approval of it, so the timeout never follows the config. */
const weekSeconds = 7 * 86_400;
const brief: readonly string[] = ["SessionEnd", "Interrupt"];

/** Codex drops an answer that holds any key that it does not expect for the event. */
const takesContext: readonly EventName[] = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "SubagentStart",
];

export const codex: Host = {
  ...fromFacts(facts),
  events,
  canAsk: false,
  replaces: "all",
  outputLimit:
    "That of a command which is still running, and an MCP tool's error, cannot: a secret there is reported at the end of the turn.",
  editFiles: async (session, _, edit) => (await import("./rollouts.ts")).editRollouts(session, edit),
  editRecords: async (...args) => (await import("./records.ts")).editRecords(...args),
  sample,

  claims: (payload) => "turn_id" in payload && payload.hook_event_name !== "MessageDisplay",

  decode(payload, env, hint) {
    const name = eventCalled(events, payload.hook_event_name ?? hint);
    const incoming = name && incomingFrom(codex, name, payload, env);
    if (!incoming) return undefined;
    const { event } = incoming;
    const { cwd } = event;
    return {
      ...incoming,
      ...(isEnd(event) && endingOf(event, outputOf(resultText(payload.tool_response), true))),
      ...(name === "Stop" && { output: outputOf(uncheckedOutputs(event.transcript_path), false) }),
      toCall(fields) {
        const { tool_name: tool, tool_input: input, tool_use_id: id } = fields;
        if (tool === "apply_patch") return patchCall({ tool: "Edit", id, input }, input.command, cwd);
        return claudeCall(
          tool === "view_image" ? { ...fields, tool_name: "Read", tool_input: { file_path: input.path } } : fields,
          cwd,
          env,
        );
      },
    };
  },

  encode(outcome, incoming) {
    const event = incoming.event.hook_event_name;
    const { refusal, allowed, context, message, ending, input } = portableAnswer(outcome, incoming);
    const beforeTool = event === "PreToolUse";
    const specific = {
      ...(beforeTool && refusal && { permissionDecision: "deny", permissionDecisionReason: refusal }),
      // Only a rewrite may say "allow", and must.
      ...(beforeTool && input && { permissionDecision: "allow", updatedInput: input }),
      ...(event === "PermissionRequest" &&
        (refusal || allowed) && { decision: { behavior: allowed ? "allow" : "deny", message: refusal } }),
      additionalContext: takesContext.includes(event) ? context : undefined,
    };
    const stopsCompaction = event === "PreCompact" && refusal;
    const reason = ["UserPromptSubmit", "Stop", "SubagentStop"].includes(event) ? refusal : blockReasonFor(incoming);
    return jsonOrNothing({
      ...(reason && { decision: "block", reason }),
      ...(((ending && !beforeTool) || stopsCompaction) && { continue: false, stopReason: ending ?? refusal }),
      systemMessage: message,
      hookSpecificOutput: isEmpty(specific) ? undefined : { hookEventName: event, ...specific },
    });
  },

  entries: (subscriptions, handlerFor) =>
    entriesBy(events, subscriptions, (name) => ({
      hooks: [
        {
          ...handlerFor(name),
          timeout: brief.includes(name) ? 3 : weekSeconds,
          ...(name === "PreToolUse" && { onFailure: "block" }),
        },
      ],
    })),

  timeoutMs: ({ timeout = 600 }) => Number(timeout) * 1000,

  approval: (scope) =>
    `Codex skips a hook without a word until you approve it: ${scope === "project" ? "trust this project, then " : ""}open /hooks in Codex and approve each entry.`,

  checkApproval: async (scope, env, root) =>
    (await import("./approval.ts")).checkApproval(codex.settingsFile(scope, env, root), env, root),
};
