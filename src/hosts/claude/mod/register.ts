// The mod: the way back inside Claude Code. It holds no policy. It takes over our entries for a call's end, and hands
// each result, and each other text that the model is about to get, to the runtime through the bridge, one child process
// for the session. What the runtime could not judge is withheld.
//
// This folder is bundled for a worker that has no Node.

import type { CallEnd, ClassicResult, Engine, Next, On, Row, Settings, ToolCall, ToolResult } from "./api.ts";
import { askBridge, bridgeStarts } from "./bridge.ts";
import { isTakenOver, type Orders, ordersIn, pluginOrders, takenOver } from "./entries.ts";
import { type CommandReply, type CommandRequest, commandEvent, notRunEvent, textEvent } from "./protocol.ts";

/** A settings hook's answer, which is also the bridge's. */
interface HookJson {
  reason?: string;
  stopReason?: string;
  systemMessage?: string;
  hookSpecificOutput?: { additionalContext?: string; updatedToolOutput?: unknown };
}

/** What came of a call that ran, kept from its PostToolUse or PostToolUseFailure until its result is returned. */
interface Judged {
  /** The error as the runtime saw it. */
  error?: string;
  replacement?: unknown;
  /** What hooks had to say to the model. The host drops that with a result that is replaced by an error. */
  feedback: string[];
}

/** Undefined until the host has shown this worker its settings. */
let known: { orders?: Orders } | undefined;
const judged = new Map<string, Judged | "not judged">();

function ownOrders($: Engine): Orders | undefined {
  return $.plugin.name === "tenterhook" ? pluginOrders : undefined;
}

/** Nothing is taken over unless the bridge starts. */
async function ordersFor($: Engine, settings: Settings, managed?: Settings): Promise<Orders | undefined> {
  if (isTakenOver(settings)) return undefined;
  for (const orders of [ordersIn(settings, managed), ownOrders($)])
    if (orders && (await bridgeStarts($, orders.bridge))) return orders;
  return undefined;
}

async function currentOrders($: Engine): Promise<Orders | undefined> {
  if (known) return known.orders;
  // A new worker can get a call while the host still goes by what the last one took over.
  return ordersIn(await $.settings.read()) ?? ownOrders($);
}

async function ask($: Engine, { bridge }: Orders, event: string, payload: object): Promise<HookJson> {
  const answer: HookJson = JSON.parse((await askBridge($, bridge, event, payload)) || "{}");
  if (answer.systemMessage) $.ui.log(answer.systemMessage);
  return answer;
}

const withheld = (cause = "it took too long"): string =>
  `Tenterhook withheld this output, because it could not check it for secrets: ${cause}. Ask the user to run \`tenterhook doctor\`.`;

/** Asks about a text, and resolves to what the model gets in its place. */
async function editedText($: Engine, orders: Orders, event: string, fields: object, text: string): Promise<string> {
  const [session_id, cwd] = await Promise.all([$.session.id(), $.session.cwd()]);
  const answer = await ask($, orders, event, { hook_event_name: event, session_id, cwd, ...fields });
  const { updatedToolOutput = text, additionalContext } = answer.hookSpecificOutput ?? {};
  return [updatedToolOutput, additionalContext].filter(Boolean).join("\n\n");
}

async function filtered($: Engine, text: string): Promise<string> {
  const orders = await currentOrders($);
  return orders?.wayBack && text ? editedText($, orders, textEvent, { text }, text) : text;
}

/** Does the work of our entry for a call's end, after the other hooks, so that what they put in is judged too. */
async function onCallEnd($: Engine, end: CallEnd, next: Next<CallEnd, ClassicResult>): Promise<ClassicResult> {
  const orders = await currentOrders($);
  if (!orders?.wayBack) return next(end);
  judged.set(end.tool_use_id, orders.fixed ? { feedback: [] } : "not judged");
  const others = await next(end);
  if (orders.fixed) return others;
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
  judged.set(end.tool_use_id, { error: end.error, replacement, feedback: [block, ...context] });
  return {
    ...others,
    ...(block && { block }),
    ...(context.length > 0 && { additionalContext: context }),
    ...(answer.stopReason && { preventContinuation: true, stopReason: answer.stopReason }),
    ...(replacement !== undefined &&
      end.error === undefined && { updatedToolOutput: replacement, updatedMCPToolOutput: undefined }),
  };
}

/** Only here can an error be replaced, and only by another error. */
async function onCall($: Engine, call: ToolCall, next: Next<ToolCall, ToolResult>): Promise<ToolResult> {
  const result = await next(call);
  const { tool, tool_use_id, agentId, ...input } = call;
  const end = judged.get(tool_use_id);
  judged.delete(tool_use_id);
  const orders = await currentOrders($);
  if (!orders?.wayBack) return result;
  if (end === "not judged") throw new Error("it stopped answering");
  const error = result.deny ?? (result.isError ? (result.text ?? "") : undefined);
  const { replacement, feedback = [] } = end ?? {};

  if (error === undefined) {
    if (!end) {
      // Another mod answered for the tool, or the worker was replaced in the middle of the call.
      const text = result.text ?? JSON.stringify(result.result ?? "");
      const edited = await filtered($, text);
      return edited === text ? result : { deny: edited };
    }
    // The host drops a replacement that is not in the tool's shape. Given here, it is an error, which `catch` answers.
    if (replacement === undefined || JSON.stringify(result.result) === JSON.stringify(replacement)) return result;
    return typeof replacement === "string" ? { deny: replacement } : { result: replacement };
  }
  let edited = error;
  if (!end) {
    const fields = { tool_name: tool, tool_input: input, tool_use_id, agent_id: agentId, error };
    edited = await editedText($, orders, notRunEvent, fields, error);
  } else if (replacement !== undefined) edited = String(replacement);
  else if (error !== end.error) edited = await filtered($, error);
  if (edited === error) return result;
  return { deny: [edited, await filtered($, feedback.join("\n").trim())].filter(Boolean).join("\n\n") };
}

const programOutput = /<(task-notification|bash-stdout|bash-stderr|local-command-stdout)>/;

/** What the person typed is theirs to show. The same doors also let in what jobs, `!` commands and skills printed. */
const isTyped = ({ door, message }: Row, text: string): boolean =>
  !["tool-message", "delivery"].includes(door) && !message.isMeta && !programOutput.test(text);

async function editedRow(row: Row, edit: (text: string) => string | Promise<string>): Promise<Row> {
  const content = await Promise.all(
    row.message.content.map(async (block) =>
      block.text && !isTyped(row, block.text) ? { ...block, text: await edit(block.text) } : block,
    ),
  );
  return { ...row, message: { ...row.message, content } };
}

export function register(on: On): void {
  on("settings.read", async ($, read, next) => {
    const answer = await next(read);
    if (read.source || !answer.value) return answer;
    const orders = await ordersFor($, answer.value, read.layers.find(({ source }) => source === "policy")?.settings);
    known = { orders };
    // Entries that cannot be marked learn from this variable that the mod is loaded.
    if (orders?.fixed) await $.env.set("TENTERHOOK_MOD", (await $.process.hookEnv()).CLAUDE_PID);
    return orders?.wayBack ? { value: takenOver(answer.value) } : answer;
  });

  on("session.start", async ($, start, next) => {
    if (await currentOrders($)) {
      const description = "Where the session stands, its timeline, a step back, the gates";
      const argumentHint = "[status | timeline | diff | undo | check]";
      await $.command.register({ name: "tenterhook", description, argumentHint, immediate: true });
    }
    return next(start);
  });
  on("command.run", { command: "tenterhook" }, async ($, command, next) => {
    const orders = await currentOrders($);
    if (!orders) return next(command);
    const [session, cwd] = await Promise.all([$.session.id(), $.session.cwd()]);
    const byPerson = ["composer", "bridge"].includes(command.origin.kind);
    const request: CommandRequest = { args: command.args, byPerson, session, cwd };
    const { text, exitCode, context }: CommandReply = JSON.parse(
      await askBridge($, orders.bridge, commandEvent, request),
    );
    return { text, exitCode, isTextDisplayOnly: true, ...(context && { context: [context] }) };
  });

  on("classic.PostToolUse", ($, end, next) => onCallEnd($, end, next));
  on("classic.PostToolUseFailure", ($, end, next) => onCallEnd($, end, next));
  on("tool.call", ($, call, next) => onCall($, call, next)).catch((_, call, next) =>
    known && !known.orders?.wayBack ? next(call) : { deny: withheld(next.error?.message) },
  );

  // A file that is mentioned with `@`, a file's changes, and other hooks' context come as attachments.
  on("prompt.attachment", async ($, attachment, next) => {
    const typed = attachment.type === "queued_command" && !programOutput.test(attachment.text);
    return next(typed ? attachment : { ...attachment, text: await filtered($, attachment.text) });
  }).catch((_, attachment, next) => (next.called ? next(attachment) : { text: withheld(next.error?.message) }));

  on("session.append", { door: ["prompt", "command", "tool-message", "delivery", "queue"] }, async ($, row, next) =>
    next(await editedRow(row, (text) => filtered($, text))),
  ).catch(async (_, row, next) => next(await editedRow(row, () => withheld(next.error?.message))));
}
