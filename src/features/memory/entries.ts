import { clip, visible } from "../../lib/text/text.ts";
import type { Note } from "./note.ts";
import { bestOf, excerptOf, passagesOf, safeText, type WeightedTerm } from "./passages.ts";

export interface Candidate {
  note: Note;
  /** What to look for in a long note. Without them, its start is given. */
  shared?: readonly WeightedTerm[];
}

/** Claims a passage for this context. False if it has been given there already. */
export type Claim = (passage: string) => boolean;

export interface NoteLine {
  note: Note;
  line: string;
}

/** Indented, so that no line of a note can pass for another note, or for our own words. */
const lineOf = ({ id }: Note, text: string): string =>
  visible(`- [${id.replace(/\s/g, " ")}] ${text.replace(/\n+/g, "\n  ")}`);

/** No note is worth a line that is shorter than this. */
const leastRoom = 40;

/**
 * The offers that fit in `budget` characters, in their order. Each gets one passage first, so that a huge note crowds
 * out nothing; the room that is left then goes to the notes that fit in whole.
 */
export async function fit(offers: readonly Candidate[], budget: number, claim: Claim, most = 200): Promise<NoteLine[]> {
  const chosen: (NoteLine & { others: string[]; text: string })[] = [];
  let room = budget;
  for (const { note, shared = [] } of offers.slice(0, 200)) {
    if (room < leastRoom || chosen.length === most) break;
    if (room < Math.min(note.text.length, budget / 4)) continue;
    const text = await safeText(note);
    const passages = passagesOf(text);
    const best = bestOf(passages, shared);
    const line = clip(lineOf(note, excerptOf(passages, best)), Math.floor(Math.max(budget / 4, budget - 800, 120)));
    if (line.length >= room || !claim(passages[best] ?? "")) continue;
    chosen.push({ note, line, text, others: passages.toSpliced(best, 1) });
    room -= line.length + 1;
  }
  return chosen.map(({ note, line, text, others }) => {
    const whole = text.length < budget ? lineOf(note, text) : undefined;
    if (!whole || whole.length - line.length > room || !others.every(claim)) return { note, line };
    room -= whole.length - line.length;
    return { note, line: whole };
  });
}
