import { derived } from "./derived.ts";
import { commonWords, framingWords } from "./english.ts";
import type { Note } from "./note.ts";
import { type Match, rank, type Term } from "./rank.ts";
import { termsIn } from "./words.ts";

const common = new Set([...commonWords, ...framingWords].flatMap(termsIn));

/** Tags, and words that look like names: `Stripe` within a sentence, `JWT`, `useEffect`, or anything in backticks. */
const namesOf = derived(({ tags, text }: Note) => {
  const names = text.match(/(?<=[\p{Ll},] )\p{Lu}\w+|\b\w+\p{Lu}\w*|`[^`\n]{1,80}`/gu) ?? [];
  return new Set(termsIn([...tags, ...new Set(names)].join(" ")));
});

/** A note says what it is about in its tags and at its start. */
const leadOf = derived(({ tags, text }: Note) => new Set(termsIn(`${tags.join(" ")} ${text.slice(0, 300)}`)));

export const isCommon = (stem: string): boolean => common.has(stem) || stem.length < 2 || /^\d{1,2}$/.test(stem);

const evidenceOf = ({ stem }: Term): number => (isCommon(stem) ? 0.25 : 1);

const sum = (terms: Term[], worth: (term: Term) => number): number =>
  terms.reduce((total, term) => total + worth(term), 0);

/** A small vault cannot show which words are rare, so it counts as part of a larger one. */
const unseenNotes = 50;

/** The best match is not always a match: it must share more with the prompt than chance would give. */
function clearlyConcerns({ note, shared, inPhrase }: Match, terms: Term[], vaultSize: number): boolean {
  const telling = shared.filter(({ stem }) => !isCommon(stem));
  const named = telling.some(({ stem }) => namesOf(note).has(stem));
  // One word, somewhere in a long note, is there in passing, unless the prompt is about nothing else.
  const inLead = (telling.length ? telling : shared).some(({ stem }) => leadOf(note).has(stem));
  if (telling.length < 2 && !inLead && shared.length < terms.length) return false;
  const evidence = sum(shared, evidenceOf) + (named ? 1 : 0) + (inPhrase && telling.length ? 0.75 : 0);
  const whole = sum(terms, evidenceOf);
  // The longer a prompt, the more words it shares with any note.
  const needed = 2 + Math.max(0, Math.log2(whole / 8));
  const enough = evidence >= needed || (evidence >= 1 && evidence > whole / 2);
  const all = vaultSize + unseenNotes;
  const surprise = sum(shared, ({ notes }) => Math.log(all / notes));
  return enough && surprise >= 0.7 * Math.log(all);
}

/** The notes that clearly concern a prompt, the best first. For most prompts there are none. */
export async function notesOnPrompt(notes: Note[], prompt: string): Promise<Match[]> {
  const { terms, matches } = await rank(notes, prompt, 8);
  const clear = matches.filter((match) => clearlyConcerns(match, terms, notes.length));
  return clear.filter(({ score }) => score >= (clear[0]?.score ?? 0) / 2);
}
