import type { ToolFields } from "../contract/events.ts";
import { attempt } from "../lib/errors.ts";

interface Block {
  type: string;
  id?: string;
  text?: string;
  tool_use_id?: string;
  is_error?: boolean;
  content?: unknown;
}

/** The end of a turn. Its cost is the whole session's, earlier processes included. */
export interface TurnResult {
  subtype: string;
  is_error?: boolean;
  result?: string;
  errors?: string[];
  total_cost_usd?: number;
  deferred_tool_use?: { id: string };
  permission_denials?: ToolFields[];
  /** Both are about the request that failed for good, if one did. */
  api_error_status?: number | null;
  api_error?: string;
}

/** The parts that we read of a line of Claude Code's `stream-json`. */
interface StreamLine extends TurnResult {
  type: string;
  parent_tool_use_id?: string | null;
  event?: { type: string };
  message?: { content?: Block[] | string };
  tasks?: unknown[];
  /** The host's word for what went wrong, on a message that it wrote in the model's place. */
  error?: string;
  is_api_error_message?: boolean;
  rate_limit_info?: { status?: string; resetsAt?: number };
}

export interface StreamSummary {
  result?: TurnResult;
  /** The main agent's latest text. */
  words: string;
  /** The model has answered at least once. */
  answered: boolean;
  /** The host's word for the API error that ended the turn. */
  apiError?: string;
  /** When the usage limit that was reached resets. */
  resetsAt?: number;
  refusals: { tool: ToolFields; reason: string }[];
}

/** Follows one host process. `onAlone` gets each call that the host can safely be parked on. */
export function followStream(onAlone: (call: string) => void): {
  stream: StreamSummary;
  feed(chunk: Uint8Array): void;
} {
  const stream: StreamSummary = { words: "", answered: false, refusals: [] };
  const errors = new Map<string | undefined, string>();
  let batch: string[] = [];
  let complete = false;
  let background = 0;

  // The host starts a call before the model has finished its message, and more calls may follow in it.
  const offer = (): void => {
    const [call, other] = batch;
    if (complete && call && !other && !background) onAlone(call);
  };

  const hear = (line: StreamLine): void => {
    const blocks = Array.isArray(line.message?.content) ? line.message.content : [];
    for (const { is_error, tool_use_id, content } of blocks)
      if (is_error && typeof content === "string") errors.set(tool_use_id, content.slice(0, 4000));
    if (line.parent_tool_use_id) return;
    if (line.rate_limit_info) {
      const { status, resetsAt } = line.rate_limit_info;
      stream.resetsAt = status === "rejected" && resetsAt ? resetsAt * 1000 : undefined;
    } else if (line.type === "assistant" && (line.is_api_error_message || line.error)) {
      stream.apiError = line.error;
    } else if (line.type === "assistant") {
      Object.assign(stream, { answered: true, apiError: undefined });
      batch.push(...blocks.flatMap(({ type, id }) => (type === "tool_use" && id) || []));
      stream.words = blocks.findLast(({ text }) => text)?.text ?? stream.words;
    } else if (line.event?.type === "message_start") {
      batch = [];
      complete = false;
    } else if (line.event?.type === "message_stop") {
      complete = true;
      offer();
    } else if (line.subtype === "background_tasks_changed") {
      // With background work the host outlives a defer, and its next turn would drop the deferred call.
      background = line.tasks?.length ?? 0;
    } else if (line.type === "result") {
      stream.result = line;
      for (const tool of line.permission_denials ?? []) {
        const known = stream.refusals.some((other) => other.tool.tool_use_id === tool.tool_use_id);
        if (!known) stream.refusals.push({ tool, reason: errors.get(tool.tool_use_id) ?? "" });
      }
    }
  };

  const decoder = new TextDecoder();
  let partial = "";
  const feed = (chunk: Uint8Array): void => {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) attempt(() => hear(JSON.parse(line)));
  };
  return { stream, feed };
}
