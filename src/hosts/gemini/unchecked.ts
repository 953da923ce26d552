import { attempt } from "../../lib/errors.ts";
import { lastLines } from "../../lib/fs/jsonl.ts";
import { rowsOf, withoutTyped } from "../unchecked.ts";

interface Row {
  content?: string | { text?: string; functionResponse?: { response?: unknown } }[];
  toolCalls?: { args?: unknown }[];
}

const read = /"response":\{"error":|<hook_context>|"text":"<session_context>/;

/** The results that a hook blocked or added to, and the instructions. Gemini joins other hooks' words to ours. */
export function uncheckedOutputs(transcript: string): string {
  const lines = attempt(() => lastLines(transcript)) ?? [];
  const parts = rowsOf<Row>(lines, read).flatMap(({ content }) => (Array.isArray(content) ? content : []));
  return withoutTyped(
    parts.map(({ text, functionResponse }) =>
      text?.startsWith("<session_context>") ? text : functionResponse?.response,
    ),
    () => rowsOf<Row>(lines, /"toolCalls":/).map(({ toolCalls }) => toolCalls?.map(({ args }) => args)),
  );
}
