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
