import type { CallEnd, CallFields, ClassicResult, Engine, Next, ToolCall, ToolResult } from "./api.ts";
import type { Orders } from "./entries.ts";
import { askAhead, type Guarded, noteEvent } from "./guard.ts";
import { ask, currentOrders, lacksOrder } from "./orders.ts";
import { notRunEvent, othersOutput } from "./protocol.ts";
import { withRequestsFiltered } from "./requests.ts";
import { editedText, filtered, filterOutput } from "./texts.ts";

/** What the hooks inside one `tool.call` leave for each other. */
interface OpenCall extends Guarded {
  /** The host has announced its end, so it ran. */
  ran?: true;
  /** The runtime has seen the result. */
  judged?: {
    error?: string;
    /** The result that it let pass, if that is known. */
    passed?: unknown;
    /** What it put in the place of the tool's own output. */
    replacement?: unknown;
    /** What hooks had to say to the model. The host drops that with a result that `tool.call` replaces. */
    feedback: string;
  };
}

export const openCalls = new Map<string, OpenCall>();

/** Set if the host ran a call without asking the guard, as a later version of it might. */
let guardSkipped = false;

const feedbackIn = ({ block, additionalContext = [] }: ClassicResult): string =>
  [block, ...additionalContext].join("\n").trim();

/** Runs the other hooks. If one of them shows a model the event, they all get the output masked. */
async function askOthers(
  $: Engine,
  end: CallEnd,
  next: Next<CallEnd, ClassicResult>,
  orders?: Orders,
): Promise<ClassicResult> {
  if (!orders?.modelHooks) return next(end);
  const field = end.error === undefined ? "tool_response" : "error";
  const { replacement = end[field], notes } = await filterOutput($, orders, end, end[field]);
  const others = await next({ ...end, [field]: replacement });
  return notes.length ? { ...others, additionalContext: [...(others.additionalContext ?? []), ...notes] } : others;
}

/** Does the work of our entry for a call's end, after the other hooks, so that what they put in is judged too. */
export async function afterCall($: Engine, end: CallEnd, next: Next<CallEnd, ClassicResult>): Promise<ClassicResult> {
  noteEvent(end);
  const orders = await currentOrders($);
  const state = openCalls.get(end.tool_use_id) ?? {};
  state.ran = true;
  const others = await askOthers($, end, next, orders);
  const theirs = end.error === undefined ? (others.updatedToolOutput ?? others.updatedMCPToolOutput) : undefined;
  if (!orders?.wayBack || orders.fixed) {
    // Our entry is one of the others, and the last replacement wins.
    const passed = theirs === undefined && !orders?.modelHooks ? end.tool_response : undefined;
    state.judged = { passed, feedback: feedbackIn(others) };
    return { ...others, ...(state.stopReason && { preventContinuation: true, stopReason: state.stopReason }) };
  }
  const answer = await ask($, orders, end.hook_event_name, { ...end, [othersOutput]: theirs });
  const { additionalContext, updatedToolOutput: replacement } = answer.hookSpecificOutput ?? {};
  const context = [...(others.additionalContext ?? []), ...(additionalContext ? [additionalContext] : [])];
  const block = [others.block, answer.reason].filter(Boolean).join("\n");
  const stopReason = answer.stopReason ?? state.stopReason;
  state.judged = {
    error: end.error,
    passed: replacement ?? theirs ?? end.tool_response,
    replacement: theirs === undefined ? replacement : undefined,
    feedback: feedbackIn({ block, additionalContext: context }),
  };
  return {
    ...others,
    ...(block && { block }),
    ...(context.length > 0 && { additionalContext: context }),
    ...(stopReason && { preventContinuation: true, stopReason }),
    ...(replacement !== undefined &&
      end.error === undefined && { updatedToolOutput: replacement, updatedMCPToolOutput: undefined }),
  };
}

/** For when `afterCall` has failed. An output that is going to be withheld reaches no hook's model either. */
export const afterFailure = (
  end: CallEnd,
  next: Next<CallEnd, ClassicResult>,
): Promise<ClassicResult> | ClassicResult => (next.called || lacksOrder("modelHooks") ? next(end) : {});

async function checkedSuccess(
  $: Engine,
  orders: Orders,
  call: CallFields,
  result: ToolResult,
  { judged }: OpenCall,
): Promise<ToolResult> {
  if (!judged) {
    // Another mod answered for the tool.
    const text = result.text ?? JSON.stringify(result.result ?? "");
    const edited = await filtered($, text);
    return edited === text ? result : { deny: edited };
  }
  if (JSON.stringify(result.result) === JSON.stringify(judged.passed)) return result;
  const context = [...(result.context ?? []), judged.feedback].filter(Boolean);
  // The host drops a replacement that is not in the tool's shape. Given here, ours fails the hook, which withholds.
  const { replacement: ours } = judged;
  if (ours !== undefined) return typeof ours === "string" ? { deny: ours } : { result: ours, context };
  // It has dropped another hook's, or another mod has changed the result.
  const { replacement, notes } = await filterOutput($, orders, call, result.result);
  return replacement === undefined ? result : { result: replacement, context: [...context, ...notes] };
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
  const running = tool === "WebFetch" ? withRequestsFiltered($, () => next(call)) : next(call);
  const result = await running.finally(() => openCalls.delete(tool_use_id));
  // The runtime must hear of a call before its end.
  if (state.ahead && !state.heard) await state.ahead.answer.catch(() => {});
  if (orders.guard && state.ran && !state.heard && (await currentOrders($))?.guard) guardSkipped = true;
  if (!orders.wayBack) return result;
  if (state.ran && !state.judged) throw new Error("it stopped answering");

  const error = result.deny ?? (result.isError ? (result.text ?? "") : undefined);
  const fields = { tool_name: tool, tool_input, tool_use_id, agent_id: agentId };
  if (error === undefined) return checkedSuccess($, orders, fields, result, state);
  const { judged } = state;
  let edited = error;
  if (!judged) edited = await editedText($, orders, notRunEvent, { ...fields, error }, error);
  else if (judged.replacement !== undefined) edited = String(judged.replacement);
  else if (error !== judged.error) edited = await filtered($, error);
  if (edited === error) return result;
  return { deny: [edited, await filtered($, judged?.feedback ?? "")].filter(Boolean).join("\n\n") };
}
