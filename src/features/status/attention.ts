import type { SessionRow } from "./table.ts";

/** The detail of a session whose turn ended with a question. */
export const askedQuestion = "asked a question";

/**
 * Why a session needs its person, in a word or two, if it does. A run never does: its held calls and its result speak
 * for it, and it waits out a usage limit by itself.
 */
export function attentionFor({ state, detail, gates, run, endedAt }: SessionRow): string | undefined {
  if (run || endedAt || state === "working") return undefined;
  if (state === "waiting") return "waiting";
  if (detail.startsWith("API error")) return "stopped";
  return gates.match(/^(not verified|needs review)/)?.[0] ?? (detail === askedQuestion ? "question" : undefined);
}
