// Each host gives its model some texts that no hook of ours could edit, and records them. An adapter reads them back at a
// stop, when it is too late to mask them, but not to say which secret was seen.

import { parseJsonLines } from "../lib/fs/jsonl.ts";
import { stringsIn } from "../lib/text/text.ts";

/** Parses only the lines of one kind. */
export const rowsOf = <Row>(lines: string[], kind: RegExp): Row[] =>
  parseJsonLines<Row>(lines.filter((line) => kind.test(line)).join("\n"));

const word = /[\w+/.~-]{8,}/g;

/** The texts in `read`, less the words of the model's own calls, since an output may quote a token that the model made up. */
export function withoutTyped(read: unknown, calls: () => unknown): string {
  const text = stringsIn(read).join("\n");
  const typed = new Set(text && stringsIn(calls()).join("\n").match(word));
  return text.replace(word, (each) => (typed.has(each) ? "" : each));
}
