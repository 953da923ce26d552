// The work of our PreToolUse entry, so that a call starts no process.

import type { Engine, Next, PreToolUseResult, ToolCall } from "./api.ts";
import { readUntil } from "./bridge.ts";
import type { Orders } from "./entries.ts";
import { ask, currentOrders, type HookJson } from "./orders.ts";

/** What the guard knows of a call that has not ended. */
export interface Guarded {
  agentId?: string;
  /** The question that was put before the host asked for a verdict. */
  ahead?: { input: string; answer: Promise<HookJson> };
  /** The host has had our verdict. */
  heard?: true;
  /** Why the turn ends after this call. A mod cannot say that before one. */
  stopReason?: string;
}

/** A mod gets a call without the fields that every event has, so they come from the session's last event. */
let commonFields: Record<string, unknown> = {};
const agentTypes = new Map<string, string>();

export function noteEvent(event: Record<string, unknown>): void {
  const { session_id, transcript_path, prompt_id, permission_mode, agent_id, agent_type } = event;
  if (typeof agent_id === "string") agentTypes.set(agent_id, String(agent_type));
  else commonFields = { session_id, transcript_path, prompt_id, permission_mode };
}

async function askAbout($: Engine, orders: Orders, call: ToolCall, agentId?: string): Promise<HookJson> {
  const { tool, tool_use_id, ...tool_input } = call;
  const [session_id, cwd] = await Promise.all([commonFields.session_id ?? $.session.id(), $.session.cwd()]);
  return ask($, orders, "PreToolUse", {
    hook_event_name: "PreToolUse",
    ...commonFields,
    session_id,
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
export function askAhead($: Engine, orders: Orders, { agentId, ...call }: ToolCall): Guarded["ahead"] {
  if (call.tool !== "Bash" || typeof call.command !== "string") return undefined;
  const answer = askAbout($, orders, call, agentId);
  // A call that the host turns down has nobody waiting for its answer.
  answer.catch(() => {});
  return { input: JSON.stringify(call), answer };
}

async function answerFor($: Engine, orders: Orders, call: ToolCall, { ahead, agentId }: Guarded): Promise<HookJson> {
  if (ahead) await readUntil($, ahead.answer);
  // Another mod may have rewritten the call since.
  return ahead?.input === JSON.stringify(call) ? ahead.answer : askAbout($, orders, call, agentId);
}

/** Answers beside the other hooks. The strictest answer wins. */
export async function beforeCall(
  $: Engine,
  call: ToolCall,
  next: Next<ToolCall, PreToolUseResult>,
  state: Guarded = {},
): Promise<PreToolUseResult> {
  const orders = await currentOrders($);
  if (!orders?.guard) return next(call);
  const [others, answer] = await Promise.all([next(call), answerFor($, orders, call, state)]);
  const { stopReason, hookSpecificOutput: own = {} } = answer;
  Object.assign(state, { heard: true, stopReason });
  const { permissionDecision: verdict, permissionDecisionReason: reason = "Refused by a hook." } = own;
  const reasons = (theirs: string | undefined, isOurs: boolean): string =>
    [theirs, isOurs && reason].filter(Boolean).join("\n");
  // A mod cannot park a call.
  const deny = reasons(others.deny, verdict === "deny" || verdict === "defer");
  const question = reasons(others.ask, verdict === "ask");
  const allow = others.allow || verdict === "allow";
  const updatedInput = own.updatedInput ?? others.updatedInput;
  const additionalContext = [
    ...(others.additionalContext ?? []),
    ...(own.additionalContext ? [own.additionalContext] : []),
  ];
  return {
    ...others,
    deny: deny || undefined,
    ask: (!deny && question) || undefined,
    allow: (!deny && !question && allow) || undefined,
    updatedInput,
    additionalContext: additionalContext.length ? additionalContext : undefined,
  };
}
