import { basename, join } from "node:path";
import { findProject } from "../../config/project.ts";
import { statOf } from "../../lib/fs/files.ts";
import type { Host } from "../host.ts";
import { userFolderOf } from "../paths.ts";
import { entriesBy, fromFacts, incomingFrom, jsonOrNothing, portableAnswer, textOr } from "../translate.ts";
import { eventOf, events, fieldsOf, isAttended, nativeInput, toCall, wayBackOf } from "./decode.ts";
import facts from "./facts.ts";

export const copilot: Host = {
  ...fromFacts(facts),
  events,
  canAsk: true,
  replaces: "all",
  outputLimit: "A tool's own error, such as an MCP tool's, cannot: a secret there is reported.",
  async editFiles({ session_id }, env, edit) {
    const { overwriteRecords } = await import("../overwrite.ts");
    const file = join(userFolderOf(facts, env), "session-state", basename(session_id), "events.jsonl");
    await overwriteRecords(file, (line) => /^\{"type":"(hook|tool)\./.test(line), edit);
  },
  emptySettings: '{\n  "version": 1\n}\n',

  // The variable alone proves nothing: a Claude Code started from Copilot's shell inherits it.
  claims: (payload, env) => "sessionId" in payload || (Boolean(env.COPILOT_CLI) && "timestamp" in payload),

  hasOwnEntries(payload, env) {
    const { root } = findProject(textOr(payload.cwd, "/"));
    return (
      "hook_event_name" in payload &&
      (["user", "project"] as const).some((scope) => statOf(copilot.settingsFile(scope, env, root)))
    );
  },

  sample: (command, cwd, sessionId) => ({ sessionId, cwd, toolName: "bash", toolArgs: { command } }),

  decode(payload, env, hint) {
    const fields = fieldsOf(payload);
    const name = eventOf(payload, fields, hint);
    const incoming = name && incomingFrom(copilot, name, fields, env);
    if (!incoming) return undefined;
    const { event, session } = incoming;
    return {
      event,
      session: { ...session, attended: isAttended(session) },
      ...wayBackOf(event, fields),
      toCall: (tool) => toCall(tool, event.cwd, env),
    };
  },

  encode(outcome, incoming) {
    const { event } = incoming;
    const { refusal, question, allowed, context, message, input } = portableAnswer(outcome, incoming);
    const messages = { additionalContext: context, systemMessage: message };
    const replacement = incoming.output?.replacement;
    if (replacement !== undefined)
      return JSON.stringify({ modifiedResult: { resultType: "success", textResultForLlm: replacement }, ...messages });
    if (event.hook_event_name !== "PreToolUse")
      return jsonOrNothing({ ...(refusal && { decision: "block", reason: refusal }), ...messages });
    const permissionDecision = refusal ? "deny" : question ? "ask" : allowed ? "allow" : undefined;
    const decision = { permissionDecision, permissionDecisionReason: refusal ?? question };
    const modifiedArgs = input && nativeInput(event.tool_name, input);
    // Its own entries obey the flat fields, and those that it borrows from Claude Code the nested ones.
    const nested = (permissionDecision || modifiedArgs) && {
      hookEventName: "PreToolUse",
      ...decision,
      updatedInput: modifiedArgs,
    };
    return jsonOrNothing({ ...decision, modifiedArgs, ...messages, hookSpecificOutput: nested });
  },

  entries: (subscriptions, handlerFor) =>
    entriesBy(events, subscriptions, (name, timeoutSec) => ({ ...handlerFor(name), timeoutSec })),

  timeoutMs: ({ timeout = 30, timeoutSec = timeout }) => Number(timeoutSec) * 1000,

  approval: (scope) =>
    scope === "project"
      ? "Copilot runs a project's hooks only in a trusted folder. A headless run needs --trust-folder."
      : undefined,
};
