// What the finders of formats share.

import type { Secret } from "../search.ts";

/** How far a finding must be beyond doubt: to change what the model reads, to refuse a note, or to hide it in a log. */
export type Certainty = "sure" | "likely" | "possible";

/** A place that only has the shape of a secret. */
export const shaped = (name: string, start: number, length: number): Secret => ({
  name,
  start,
  end: start + length,
  doubtful: true,
});

/** Each match of a global pattern. `matchAll` would copy the pattern on every call. */
export function forEachMatch(text: string, pattern: RegExp, visit: (match: RegExpExecArray) => void): void {
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) visit(match);
}

export function matchAt(text: string, sticky: RegExp, at: number): RegExpExecArray | null {
  sticky.lastIndex = at;
  return sticky.exec(text);
}
