import { join } from "node:path";
import { listFolder, readJson } from "../../lib/fs/files.ts";
import { within } from "../../lib/paths.ts";
import { residentCache } from "../../lib/resident.ts";
import { blockReasonFor } from "../ending.ts";
import type { Host } from "../host.ts";
import { userFolderOf } from "../paths.ts";
import {
  entriesBy,
  eventCalled,
  fit,
  fromFacts,
  incomingFrom,
  isEmpty,
  jsonOrNothing,
  portableAnswer,
} from "../translate.ts";
import { events, failureIn, fieldsOf, toCall, wayBackOf } from "./decode.ts";
import facts from "./facts.ts";

/** Gemini drops context given before a tool, so it is kept for the answer after it. */
const keptContext = residentCache<string[]>("gemini.kept-context");

function contextFor(session: string, event: string, context: string | undefined): string | undefined {
  if (!event.includes("ToolUse")) return context;
  const kept = keptContext(session, "", () => []);
  if (context) kept.push(context);
  return event === "PreToolUse" ? undefined : fit(kept.splice(0).join("\n"));
}

export const gemini: Host = {
  ...fromFacts(facts),
  events,
  // Its own "ask" hangs a headless run, and a hook is not told whether the run is one.
  canAsk: false,
  replaces: "all",
  outputLimit: "A file mentioned with @ cannot: the guard refuses the prompt if the file holds a credential.",

  async editFiles(_, env, edit) {
    const { overwrite } = await import("../overwrite.ts");
    // The logs of every session's jobs lie here.
    const folder = join(userFolderOf(facts, env), "tmp/background-processes");
    for (const name of listFolder(folder)) await overwrite(join(folder, name), edit);
  },

  claims: ({ hook_event_name: name }) => /^(Before|After)(Tool|Agent)$/.test(String(name)),

  sample: (command, cwd, session_id) => ({
    session_id,
    cwd,
    hook_event_name: "BeforeTool",
    tool_name: "run_shell_command",
    tool_input: { command },
  }),

  decode(payload, env, hint) {
    const known = eventCalled(events, payload.hook_event_name ?? hint);
    const name = known === "PostToolUse" && failureIn(payload) ? "PostToolUseFailure" : known;
    const incoming = name && incomingFrom(gemini, name, fieldsOf(payload), env);
    return (
      incoming && {
        ...incoming,
        ...wayBackOf(incoming.event, payload),
        toCall: (fields) => toCall(fields, incoming.event.cwd, env),
      }
    );
  },

  encode(outcome, incoming) {
    const event = incoming.event.hook_event_name;
    const { refusal, context, message, ending, input } = portableAnswer(outcome, incoming);
    const specific = { additionalContext: contextFor(incoming.session.id, event, context), tool_input: input };
    const replacement = blockReasonFor(incoming);
    // With a result that it replaces, Gemini drops the context.
    const reason = replacement ? [replacement, specific.additionalContext].filter(Boolean).join("\n\n") : refusal;
    return jsonOrNothing({
      ...(reason && { decision: "deny", reason }),
      ...(ending && { continue: false, stopReason: ending }),
      systemMessage: message,
      hookSpecificOutput: isEmpty(specific) ? undefined : { hookEventName: events[event], ...specific },
    });
  },

  entries: (subscriptions, handlerFor) =>
    entriesBy(events, subscriptions, (name, seconds) => ({
      hooks: [{ name: "tenterhook", ...handlerFor(name), timeout: Math.min(seconds * 1000, 2 ** 31 - 1) }],
    })),

  timeoutMs: ({ timeout = 60_000 }) => Number(timeout),

  approval: (scope) =>
    scope === "project"
      ? "Gemini runs a project's hooks only in a trusted folder, and only when it is started at the project's top."
      : undefined,

  async checkApproval(scope, env, root) {
    if (scope === "user") return undefined;
    const folders = Object.entries(
      readJson<Record<string, string>>(join(userFolderOf(facts, env), "trustedFolders.json")) ?? {},
    );
    const [, level] =
      folders
        .map(([folder, trust]) => [trust === "TRUST_PARENT" ? join(folder, "..") : folder, trust] as const)
        .filter(([folder]) => within(folder, root))
        .sort(([a], [b]) => b.length - a.length)[0] ?? [];
    if (env.GEMINI_CLI_TRUST_WORKSPACE === "true" || level?.startsWith("TRUST"))
      return { name: "approved", status: "ok", message: "Gemini trusts this folder." };
    return {
      name: "approved",
      status: "warning",
      message: "Gemini does not trust this folder, so it runs none of its hooks.",
      fix: "Start Gemini here and trust the folder.",
    };
  },
};
