import { clip, visible } from "../../lib/text/text.ts";
import { localDate } from "../../lib/text/time.ts";
import type { Note } from "./note.ts";
import { bestOf, excerptOf, passagesOf, safeText, type WeightedTerm } from "./passages.ts";
import { rivalsOf } from "./rivals.ts";

export interface Candidate {
  note: Note;
  /** What to look for in a long note. Without them, its start is given. */
  shared?: readonly WeightedTerm[];
  /** A later note that may disagree with it. */
  newer?: Note;
}

/** Claims a passage for this context. False if it has been given there already. */
export type Claim = (passage: string) => boolean;

export interface NoteLine {
  note: Note;
  line: string;
}

const labelOf = ({ id }: Note): string => `[${id.replace(/\s/g, " ")}]`;

/** Indented, so that no line of a note can pass for another note, or for our own words. */
const lineOf = (note: Note, text: string): string => visible(`- ${labelOf(note)} ${text.replace(/\n+/g, "\n  ")}`);

/** The date lets the model settle a disagreement that no comparison of words would find. */
const ageOf = ({ note, newer }: Candidate): string =>
  visible(` (${localDate(note.at)}${newer ? `; ${labelOf(newer)} is newer, and holds if they disagree` : ""})`);

/** The offers, each after the newest of `notes` that may disagree with it, so that an outdated note never comes alone. */
export async function* withNewerRivals(offers: readonly Candidate[], notes: Note[]): AsyncGenerator<Candidate> {
  const newerThan = async (note: Note): Promise<Note | undefined> =>
    (await rivalsOf(note, notes)).find(({ at }) => at > note.at);
  for (const offer of offers.slice(0, 200)) {
    const newer = await newerThan(offer.note);
    if (newer) yield { ...offers.find(({ note }) => note === newer), note: newer, newer: await newerThan(newer) };
    yield { ...offer, newer };
  }
}

/** No note is worth a line that is shorter than this. */
const leastRoom = 40;

/**
 * The offers that fit in `budget` characters, in their order. Each gets one passage first, so that a huge note crowds
 * out nothing; the room that is left then goes to the notes that fit in whole.
 */
export async function fit(
  offers: AsyncIterable<Candidate>,
  budget: number,
  claim: Claim,
  most = 200,
): Promise<NoteLine[]> {
  const chosen: (NoteLine & { others: string[]; text: string; age: string })[] = [];
  let room = budget;
  for await (const offer of offers) {
    const { note, shared = [] } = offer;
    if (room < leastRoom || chosen.length === most) break;
    if (room < Math.min(note.text.length, budget / 4)) continue;
    const text = await safeText(note);
    const passages = passagesOf(text);
    const best = bestOf(passages, shared);
    const age = ageOf(offer);
    const line =
      clip(lineOf(note, excerptOf(passages, best)), Math.floor(Math.max(budget / 4, budget - 800, 120))) + age;
    if (line.length >= room || !claim(passages[best] ?? "")) continue;
    chosen.push({ note, line, text, age, others: passages.toSpliced(best, 1) });
    room -= line.length + 1;
  }
  return chosen.map(({ note, line, text, age, others }) => {
    const whole = text.length < budget ? lineOf(note, text) + age : undefined;
    if (!whole || whole.length - line.length > room || !others.every(claim)) return { note, line };
    room -= whole.length - line.length;
    return { note, line: whole };
  });
}
