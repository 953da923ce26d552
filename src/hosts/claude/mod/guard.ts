// The work of our PreToolUse entry, so that a call starts no process.

import type { Engine, Next, PreToolUseResult, ToolCall } from "./api.ts";
import { readUntil } from "./bridge.ts";
import type { Orders } from "./entries.ts";
import { ask, currentOrders, type HookJson } from "./orders.ts";

/** What the guard knows of a call that has not ended. */
export interface Guarded {
  agentId?: string;
  /** The question that was put before the host asked for a verdict. */
  ahead?: { input: string; cwd: string; answer: Promise<HookJson> };
  /** The host has had our verdict. */
  heard?: true;
  /** Why the turn ends after this call. A mod cannot say that before one. */
  stopReason?: string;
}

/** A mod gets a call without the fields that every event has, so they come from the session's last event. */
let commonFields: Record<string, unknown> = {};
const agentTypes = new Map<string, string>();

/** Where the main agent's last event left it. Asking the host takes as long as a verdict does. */
let lastCwd: string | undefined;

export function noteEvent(event: Record<string, unknown>): void {
  const { session_id, transcript_path, prompt_id, permission_mode, cwd, agent_id, agent_type } = event;
  if (typeof agent_id === "string") agentTypes.set(agent_id, String(agent_type));
  else {
    commonFields = { session_id, transcript_path, prompt_id, permission_mode };
    lastCwd = typeof cwd === "string" ? cwd : undefined;
  }
}

async function askAbout($: Engine, orders: Orders, call: ToolCall, cwd: string, agentId?: string): Promise<HookJson> {
  const { tool, tool_use_id, ...tool_input } = call;
  return ask($, orders, "PreToolUse", {
    hook_event_name: "PreToolUse",
    ...commonFields,
    session_id: commonFields.session_id ?? (await $.session.id()),
    cwd,
    ...(agentId && { agent_id: agentId, agent_type: agentTypes.get(agentId) ?? "general-purpose" }),
    tool_name: tool,
    tool_input,
    tool_use_id,
  });
}

/**
 * Has a shell line judged while the host checks the call's input. Other tools wait for that check, which spells out their
 * paths and fills in their defaults.
 */
export async function askAhead($: Engine, orders: Orders, { agentId, ...call }: ToolCall): Promise<Guarded["ahead"]> {
  if (call.tool !== "Bash" || typeof call.command !== "string") return undefined;
  const cwd = (!agentId && lastCwd) || (await $.session.cwd());
  const answer = askAbout($, orders, call, cwd, agentId);
  // A call that the host turns down has nobody waiting for its answer.
  answer.catch(() => {});
  return { input: JSON.stringify(call), cwd, answer };
}

async function answerFor($: Engine, orders: Orders, call: ToolCall, { ahead, agentId }: Guarded): Promise<HookJson> {
  const [cwd] = await Promise.all([$.session.cwd(), ahead && readUntil($, ahead.answer)]);
  // Another mod may have rewritten the call since, or moved the session.
  const stillHolds = ahead?.input === JSON.stringify(call) && ahead.cwd === cwd;
  return stillHolds ? ahead.answer : askAbout($, orders, call, cwd, agentId);
}

function asResult({ hookSpecificOutput: own = {} }: HookJson): PreToolUseResult {
  const { permissionDecision: verdict, permissionDecisionReason: reason = "Refused by a hook." } = own;
  return {
    // A mod cannot park a call.
    deny: verdict === "deny" || verdict === "defer" ? reason : undefined,
    ask: verdict === "ask" ? reason : undefined,
    allow: verdict === "allow",
    updatedInput: own.updatedInput,
    additionalContext: own.additionalContext ? [own.additionalContext] : [],
  };
}

/** The strictest answer wins, and the last rewrite. */
function merged(results: PreToolUseResult[]): PreToolUseResult {
  const reasons = (verdict: "deny" | "ask"): string | undefined =>
    [...new Set(results.flatMap((result) => result[verdict] || []))].join("\n") || undefined;
  const [deny, question] = [reasons("deny"), reasons("ask")];
  const context = [...new Set(results.flatMap((result) => result.additionalContext ?? []))];
  return {
    deny,
    ask: deny ? undefined : question,
    allow: (!deny && !question && results.some(({ allow }) => allow)) || undefined,
    updatedInput: results.findLast(({ updatedInput }) => updatedInput)?.updatedInput,
    additionalContext: context.length ? context : undefined,
  };
}

/** Answers beside the other hooks. If the call is going to run as one of them has rewritten it, that is judged too. */
export async function beforeCall(
  $: Engine,
  call: ToolCall,
  next: Next<ToolCall, PreToolUseResult>,
  state: Guarded = {},
): Promise<PreToolUseResult> {
  const orders = await currentOrders($);
  if (!orders?.guard) return next(call);
  const [others, first] = await Promise.all([next(call), answerFor($, orders, call, state)]);
  const answers = [first];
  const { deny, updatedInput } = merged([others, asResult(first)]);
  const { tool, tool_use_id, ...input } = call;
  if (
    !deny &&
    updatedInput &&
    updatedInput === others.updatedInput &&
    JSON.stringify(updatedInput) !== JSON.stringify(input)
  )
    answers.push(
      await askAbout($, orders, { ...updatedInput, tool, tool_use_id }, await $.session.cwd(), state.agentId),
    );
  Object.assign(state, { heard: true, stopReason: answers.findLast(({ stopReason }) => stopReason)?.stopReason });
  return { ...others, ...merged([others, ...answers.map(asResult)]) };
}
