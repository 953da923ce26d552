import type { CallFields, Engine, Row } from "./api.ts";
import type { Orders } from "./entries.ts";
import { ask, currentOrders } from "./orders.ts";
import { textEvent } from "./protocol.ts";

export const withheld = (cause = "it took too long"): string =>
  `Tenterhook withheld this output, because it could not check it for secrets: ${cause}. Ask the user to run \`tenterhook doctor\`.`;

interface Edit {
  /** Undefined if nothing changes. */
  replacement?: unknown;
  /** What the model is told beside it. */
  notes: string[];
}

async function askForEdit($: Engine, orders: Orders, event: string, fields: object): Promise<Edit> {
  const [session_id, cwd] = await Promise.all([$.session.id(), $.session.cwd()]);
  const answer = await ask($, orders, event, { hook_event_name: event, session_id, cwd, ...fields });
  const { updatedToolOutput, additionalContext } = answer.hookSpecificOutput ?? {};
  return { replacement: updatedToolOutput, notes: additionalContext ? [additionalContext] : [] };
}

/** Has a call's output filtered in its own shape, without ending the call. */
export function filterOutput($: Engine, orders: Orders, call: CallFields, output: unknown): Promise<Edit> {
  const { tool_name, tool_input, tool_use_id, agent_id } = call;
  return askForEdit($, orders, textEvent, { tool_name, tool_input, tool_use_id, agent_id, text: output });
}

/** Asks about a text, and resolves to what the model gets in its place. */
export async function editedText(
  $: Engine,
  orders: Orders,
  event: string,
  fields: object,
  text: string,
): Promise<string> {
  const { replacement = text, notes } = await askForEdit($, orders, event, fields);
  return [replacement, ...notes].filter(Boolean).join("\n\n");
}

export async function filtered($: Engine, text: string): Promise<string> {
  const orders = await currentOrders($);
  return orders?.wayBack && text ? editedText($, orders, textEvent, { text }, text) : text;
}

/** What the person typed is theirs to show. It comes in by the same ways as what jobs and `!` commands printed. */
export const mayBeTyped = (text: string): boolean =>
  !/<(task-notification|bash-stdout|bash-stderr|local-command-stdout)>/.test(text);

export async function editedRow(row: Row, edit: (text: string) => string | Promise<string>): Promise<Row> {
  const fromHost = ["tool-message", "delivery"].includes(row.door) || row.message.isMeta;
  const content = await Promise.all(
    row.message.content.map(async (block) =>
      block.text && (fromHost || !mayBeTyped(block.text)) ? { ...block, text: await edit(block.text) } : block,
    ),
  );
  return { ...row, message: { ...row.message, content } };
}
