import { attempt } from "../../lib/errors.ts";
import { lastLines } from "../../lib/fs/jsonl.ts";
import { resultText } from "../output.ts";
import { rowsOf, withoutTyped } from "../unchecked.ts";

interface Row {
  payload?: { output?: unknown; content?: unknown; input?: string; arguments?: string };
}

const read = /"payload":\{"type":"\w+_call_output"|"hook":true|"text":"# AGENTS\.md instructions/;

/**
 * What the model has read of tools, hooks and instructions since the last turn ended. Codex asks no hook about a running
 * command or an MCP tool's error, and adds other hooks' words after ours has answered.
 */
export function uncheckedOutputs(transcript: string): string {
  const all = attempt(() => lastLines(transcript)) ?? [];
  const turn = all.slice(all.findLastIndex((line) => line.includes('"payload":{"type":"task_complete"')) + 1);
  return withoutTyped(
    rowsOf<Row>(turn, read).map(({ payload }) => resultText(payload?.output ?? payload?.content)),
    () =>
      rowsOf<Row>(turn, /"payload":\{"type":"\w+_call"/).map(
        ({ payload }) => payload?.input ?? attempt(() => JSON.parse(payload?.arguments ?? "")),
      ),
  );
}
