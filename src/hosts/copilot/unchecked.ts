import { attempt } from "../../lib/errors.ts";
import { lastLines } from "../../lib/fs/jsonl.ts";
import { rowsOf, withoutTyped } from "../unchecked.ts";

interface Row {
  data?: { content?: string; output?: { additionalContext?: string }; arguments?: unknown };
}

const read = /^\{"type":"(system\.message"|hook\.end".*"additionalContext":)/;

/** Other hooks' words, and the system's message, which holds the instructions. */
export function uncheckedOutputs(transcript: string): string {
  const lines = attempt(() => lastLines(transcript)) ?? [];
  return withoutTyped(
    rowsOf<Row>(lines, read).map(({ data }) => data?.output?.additionalContext ?? data?.content),
    () => rowsOf<Row>(lines, /^\{"type":"tool\.execution_start"/).map(({ data }) => data?.arguments),
  );
}
