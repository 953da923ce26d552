import type { CallEnd, ClassicResult, Engine, Next, PreToolUseResult, ToolCall, ToolResult } from "./api.ts";
import { ask, currentOrders } from "./orders.ts";
import { notRunEvent } from "./protocol.ts";
import { editedText, filtered } from "./texts.ts";

/** What the hooks inside one `tool.call` leave for each other. */
interface OpenCall {
  agentId?: string;
  /** Asked for early, as the answer takes a round trip to the host. */
  place?: Promise<[string, string]>;
  guarded?: true;
  /** Why the turn ends after this call. A mod cannot say that before one. */
  stopReason?: string;
  /** The host has announced its end, so it ran. */
  ran?: true;
  /** The runtime has seen the result. */
  judged?: {
    error?: string;
    replacement?: unknown;
    /** What hooks had to say to the model. The host drops that with a result that is replaced by an error. */
    feedback?: string;
  };
}

const open = new Map<string, OpenCall>();

/** A mod gets a call without the fields that every event has, so they come from the session's last event. */
let commonFields: Record<string, unknown> = {};
const agentTypes = new Map<string, string>();

/** Set if the host ran a call without asking the guard, as a later version of it might. */
let guardSkipped = false;

export function noteEvent(event: Record<string, unknown>): void {
  const { transcript_path, prompt_id, permission_mode, agent_id, agent_type } = event;
  if (typeof agent_id === "string") agentTypes.set(agent_id, String(agent_type));
  else commonFields = { transcript_path, prompt_id, permission_mode };
}

function placeOf($: Engine): Promise<[string, string]> {
  return Promise.all([$.session.id(), $.session.cwd()]);
}

/** Does the work of our PreToolUse entry, beside the other hooks. The strictest answer wins. */
export async function beforeCall(
  $: Engine,
  call: ToolCall,
  next: Next<ToolCall, PreToolUseResult>,
): Promise<PreToolUseResult> {
  const orders = await currentOrders($);
  if (!orders?.guard) return next(call);
  const { tool, tool_use_id, ...tool_input } = call;
  const state = open.get(tool_use_id) ?? {};
  const asked = (state.place ?? placeOf($)).then(([session_id, cwd]) =>
    ask($, orders, "PreToolUse", {
      hook_event_name: "PreToolUse",
      session_id,
      cwd,
      ...commonFields,
      ...(state.agentId && { agent_id: state.agentId, agent_type: agentTypes.get(state.agentId) ?? "general-purpose" }),
      tool_name: tool,
      tool_input,
      tool_use_id,
    }),
  );
  const [others, { stopReason, hookSpecificOutput: own = {} }] = await Promise.all([next(call), asked]);
  Object.assign(state, { guarded: true, stopReason });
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

/** Does the work of our entry for a call's end, after the other hooks, so that what they put in is judged too. */
export async function afterCall($: Engine, end: CallEnd, next: Next<CallEnd, ClassicResult>): Promise<ClassicResult> {
  noteEvent(end);
  const orders = await currentOrders($);
  const state = open.get(end.tool_use_id) ?? {};
  state.ran = true;
  if (!orders?.wayBack || orders.fixed) {
    state.judged = {};
    return {
      ...(await next(end)),
      ...(state.stopReason && { preventContinuation: true, stopReason: state.stopReason }),
    };
  }
  const others = await next(end);
  const theirs = others.updatedToolOutput ?? others.updatedMCPToolOutput;
  const answer = await ask(
    $,
    orders,
    end.hook_event_name,
    theirs === undefined ? end : { ...end, tool_response: theirs },
  );
  const { additionalContext, updatedToolOutput: replacement } = answer.hookSpecificOutput ?? {};
  const context = [...(others.additionalContext ?? []), ...(additionalContext ? [additionalContext] : [])];
  const block = [others.block, answer.reason].filter(Boolean).join("\n");
  const stopReason = answer.stopReason ?? state.stopReason;
  state.judged = { error: end.error, replacement, feedback: [block, ...context].join("\n").trim() };
  return {
    ...others,
    ...(block && { block }),
    ...(context.length > 0 && { additionalContext: context }),
    ...(stopReason && { preventContinuation: true, stopReason }),
    ...(replacement !== undefined &&
      end.error === undefined && { updatedToolOutput: replacement, updatedMCPToolOutput: undefined }),
  };
}

async function checkedSuccess($: Engine, result: ToolResult, { judged }: OpenCall): Promise<ToolResult> {
  if (!judged) {
    // Another mod answered for the tool.
    const text = result.text ?? JSON.stringify(result.result ?? "");
    const edited = await filtered($, text);
    return edited === text ? result : { deny: edited };
  }
  const { replacement } = judged;
  if (replacement === undefined || JSON.stringify(result.result) === JSON.stringify(replacement)) return result;
  // The host has dropped a replacement that is not in the tool's shape. Given here, it fails the hook, which withholds.
  return typeof replacement === "string" ? { deny: replacement } : { result: replacement };
}

const hostChanged =
  "This version of Claude Code ran a call without asking Tenterhook's mod, so further calls are refused. Ask the user to update Tenterhook, or to switch the mod off in /plugin.";

/** Only here can an error be replaced, and only by another error. */
export async function aroundCall($: Engine, call: ToolCall, next: Next<ToolCall, ToolResult>): Promise<ToolResult> {
  const orders = await currentOrders($);
  if (!orders) return next(call);
  if (orders.guard && guardSkipped) return { deny: hostChanged };
  const { tool, tool_use_id, agentId, ...tool_input } = call;
  const state: OpenCall = { agentId, place: orders.guard ? placeOf($) : undefined };
  open.set(tool_use_id, state);
  const result = await next(call).finally(() => open.delete(tool_use_id));
  if (orders.guard && state.ran && !state.guarded && (await currentOrders($))?.guard) guardSkipped = true;
  if (!orders.wayBack) return result;
  if (state.ran && !state.judged) throw new Error("it stopped answering");

  const error = result.deny ?? (result.isError ? (result.text ?? "") : undefined);
  if (error === undefined) return checkedSuccess($, result, state);
  const { judged } = state;
  let edited = error;
  if (!judged) {
    const fields = { tool_name: tool, tool_input, tool_use_id, agent_id: agentId, error };
    edited = await editedText($, orders, notRunEvent, fields, error);
  } else if (judged.replacement !== undefined) edited = String(judged.replacement);
  else if (error !== judged.error) edited = await filtered($, error);
  if (edited === error) return result;
  return { deny: [edited, await filtered($, judged?.feedback ?? "")].filter(Boolean).join("\n\n") };
}
