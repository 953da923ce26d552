import type { CallEnd, ClassicResult, Engine, Next, ToolCall, ToolResult } from "./api.ts";
import { askAhead, type Guarded, noteEvent } from "./guard.ts";
import { ask, currentOrders } from "./orders.ts";
import { whileFetching } from "./pages.ts";
import { notRunEvent } from "./protocol.ts";
import { editedText, filtered } from "./texts.ts";

/** What the hooks inside one `tool.call` leave for each other. */
interface OpenCall extends Guarded {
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

export const openCalls = new Map<string, OpenCall>();

/** Set if the host ran a call without asking the guard, as a later version of it might. */
let guardSkipped = false;

/** Does the work of our entry for a call's end, after the other hooks, so that what they put in is judged too. */
export async function afterCall($: Engine, end: CallEnd, next: Next<CallEnd, ClassicResult>): Promise<ClassicResult> {
  noteEvent(end);
  const orders = await currentOrders($);
  const state = openCalls.get(end.tool_use_id) ?? {};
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
  const state: OpenCall = { agentId, ahead: orders.guard ? await askAhead($, orders, call) : undefined };
  openCalls.set(tool_use_id, state);
  const running = tool === "WebFetch" && orders.wayBack ? whileFetching($, () => next(call)) : next(call);
  const result = await running.finally(() => openCalls.delete(tool_use_id));
  // The runtime must hear of a call before its end.
  if (state.ahead && !state.heard) await state.ahead.answer.catch(() => {});
  if (orders.guard && state.ran && !state.heard && (await currentOrders($))?.guard) guardSkipped = true;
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
