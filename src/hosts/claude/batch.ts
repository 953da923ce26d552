import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { CommonFields, ToolFields } from "../../contract/events.ts";
import { attempt } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { lastLines } from "../../lib/fs/tail.ts";

/** The transcript is written about ten times a second, and the host goes on doing so while a hook runs. */
const pollMs = 25;
const polls = 60;

interface Message {
  id?: string;
  content?: { type: string; id: string; name: string; input: Record<string, unknown> }[];
}

const messageIn = (line: string): Message => attempt(() => JSON.parse(line).message) ?? {};

function callsIn(line: string): ToolFields[] {
  const blocks = [messageIn(line).content ?? []].flat().filter(({ type }) => type === "tool_use");
  return blocks.map(({ id, name, input }) => ({ tool_use_id: id, tool_name: name, tool_input: input }));
}

/** The calls in the model's reply that holds `call`. No event says so, but the transcript does. */
export async function callsBeside(
  call: string,
  { transcript_path: main, agent_id: agent }: CommonFields,
): Promise<ToolFields[] | undefined> {
  if (!statOf(main)) return undefined;
  const file = agent ? join(main.replace(/\.jsonl$/, ""), "subagents", `agent-${agent}.jsonl`) : main;
  for (let poll = 0; poll < polls; poll++) {
    const lines = await lastLines(file);
    const own = lines.findLast(
      (line) => line.includes(call) && callsIn(line).some(({ tool_use_id }) => tool_use_id === call),
    );
    const reply = own && messageIn(own).id;
    if (reply) return lines.filter((line) => line.includes(reply) && messageIn(line).id === reply).flatMap(callsIn);
    await sleep(pollMs);
  }
  return undefined;
}
