import { memo } from "../../lib/memo.ts";
import { findSecrets, hide } from "../../lib/secrets/mask.ts";
import { derived } from "./derived.ts";
import type { Note } from "./note.ts";
import type { Term } from "./rank.ts";
import { termsOf, wordsOf } from "./words.ts";

/** `memory add` refuses secrets, but a file written by hand can hold one. */
export const safeText = derived(async ({ text }: Note): Promise<string> => hide(text, await findSecrets(text)));

const passageSize = 600;

/** Where to end a passage: at a paragraph, a line, a sentence or a word, the first of these that leaves half of it. */
function cutOf(text: string): number {
  const cuts = ["\n\n", "\n", ". ", " "].map((mark) => text.lastIndexOf(mark) + mark.length);
  return cuts.find((cut) => cut > text.length / 2) ?? text.replace(/[\uD800-\uDBFF]$/, "").length;
}

/** Always the same cuts for the same text, so that a passage that was given once can be known again. */
export function passagesOf(text: string): string[] {
  const passages: string[] = [];
  let start = 0;
  while (text.length - start > passageSize) {
    const end = start + cutOf(text.slice(start, start + passageSize));
    passages.push(text.slice(start, end));
    start = end;
  }
  return [...passages, text.slice(start)];
}

export type WeightedTerm = Pick<Term, "stem" | "passageWeight">;

/** The number of the passage that holds the most of these terms. */
export function bestOf(passages: string[], terms: readonly WeightedTerm[]): number {
  if (passages.length === 1 || !terms.length) return 0;
  const known = memo<string[]>(50_000);
  const scores = passages.map((passage) => {
    const stems = new Set(wordsOf(passage).flatMap((word) => known(word, "", () => termsOf(word))));
    return terms.reduce((sum, { stem, passageWeight }) => sum + (stems.has(stem) ? passageWeight : 0), 0);
  });
  return scores.indexOf(Math.max(...scores));
}

/** One passage, with a mark on each side where the note goes on. */
export const excerptOf = (passages: string[], number: number): string =>
  `${number > 0 ? "… " : ""}${passages[number]?.trim()}${number < passages.length - 1 ? " …" : ""}`;
