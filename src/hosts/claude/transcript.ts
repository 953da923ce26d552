import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { CommonFields, ToolFields } from "../../contract/events.ts";
import { attempt } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { lastLines } from "../../lib/fs/jsonl.ts";
import { isRecord } from "../../lib/text/text.ts";
import type { FailedCall } from "../../sdk/feature.ts";

// Claude Code's transcript holds one JSON entry a line. Its layout is internal, so a line in another shape is skipped.

/** The transcript is written about ten times a second, and the host goes on doing so while a hook runs. */
const pollMs = 25;
const polls = 60;

/** What a session keeps apart from its transcript is in a folder of the same name. */
export const sessionFolder = (transcript: string, kind: "subagents" | "tool-results"): string =>
  join(transcript.replace(/\.jsonl$/, ""), kind);

interface TranscriptEntry {
  at: number;
  /** The entries of one reply of the model share this id. */
  reply?: string;
  blocks: Record<string, unknown>[];
}

export function entryIn(line: string): TranscriptEntry {
  const entry = attempt(() => JSON.parse(line));
  const content: unknown = entry?.message?.content;
  return {
    at: Date.parse(entry?.timestamp) || 0,
    reply: entry?.message?.id,
    blocks: Array.isArray(content) ? content.filter(isRecord) : [],
  };
}

const callsIn = ({ blocks }: TranscriptEntry): ToolFields[] =>
  blocks
    .filter(({ type }) => type === "tool_use")
    .map(({ id, name, input }) => ({
      tool_use_id: String(id),
      tool_name: String(name),
      tool_input: isRecord(input) ? input : {},
    }));

/** Lines can be large, so only those that hold `text` are parsed. */
const entriesWith = (lines: string[], text: string): TranscriptEntry[] =>
  lines.filter((line) => line.includes(text)).map(entryIn);

/** The calls in the model's reply that holds `call`. No event before the batch's end says so, but the transcript does. */
export async function callsBeside(
  call: string,
  { transcript_path: main, agent_id: agent }: CommonFields,
): Promise<ToolFields[] | undefined> {
  if (!statOf(main)) return undefined;
  const file = agent ? join(sessionFolder(main, "subagents"), `agent-${agent}.jsonl`) : main;
  for (let poll = 0; poll < polls; poll++) {
    const lines = lastLines(file);
    const reply = entriesWith(lines, call).findLast((entry) =>
      callsIn(entry).some(({ tool_use_id }) => tool_use_id === call),
    )?.reply;
    if (reply)
      return entriesWith(lines, reply)
        .filter((entry) => entry.reply === reply)
        .flatMap(callsIn);
    await sleep(pollMs);
  }
  return undefined;
}

const textOf = (content: unknown): string =>
  Array.isArray(content) ? content.map((block) => block?.text ?? "").join("\n") : String(content ?? "");

export function lastFailedCall({ transcript_path: file }: CommonFields): FailedCall | undefined {
  const lines = lastLines(file);
  for (const line of lines.filter((candidate) => /"is_error": ?true/.test(candidate)).reverse()) {
    const { at, blocks } = entryIn(line);
    const result = blocks.findLast(({ is_error }) => is_error);
    if (!result) continue;
    const call = entriesWith(lines, JSON.stringify(result.tool_use_id))
      .flatMap(callsIn)
      .find(({ tool_use_id }) => tool_use_id === result.tool_use_id);
    const { command, file_path: path = "" } = call?.tool_input ?? {};
    const what = String(command ?? `${call?.tool_name ?? "a tool"} ${path}`).trim();
    return { at, what, output: textOf(result.content) };
  }
  return undefined;
}
