import { eachInSlices } from "../../lib/slices.ts";
import { isCommon } from "./by-prompt.ts";
import { derived } from "./derived.ts";
import { alternatives } from "./english.ts";
import type { Note } from "./note.ts";
import { termsIn } from "./words.ts";

// Two notes are rivals if they may disagree. Words cannot show that they do, so a rival is only ever pointed out.

const choiceOf = new Map(alternatives.flatMap((group, choice) => group.flatMap(termsIn).map((term) => [term, choice])));

/** What the start of a note is about: its words, and the choices of which it names an alternative. */
const subjectOf = derived(({ text }: Pick<Note, "text">) => {
  const terms = new Set(termsIn(text.slice(0, 300)));
  const telling = [...terms].filter((term) => !isCommon(term));
  const choices = [...new Set([...terms].flatMap((term) => choiceOf.get(term) ?? []))];
  return { terms, choices, keys: [...telling, ...choices] };
});

type Compared = Pick<Note, "text" | "paths">;

function areRivals(a: Compared, b: Compared): boolean {
  if (a.paths.length && b.paths.length && !a.paths.some((path) => b.paths.includes(path))) return false;
  const [one, other] = [subjectOf(a), subjectOf(b)];
  const shared = [...one.terms].filter((term) => other.terms.has(term));
  const [fewer, more] = [Math.min(one.terms.size, other.terms.size), Math.max(one.terms.size, other.terms.size)];
  if (shared.length * 2 >= fewer && shared.length * 5 >= more && shared.some((term) => !isCommon(term))) return true;
  // The alternative that a note names first is the one that it stands for, as in "Use pnpm, not npm".
  const first = (terms: Set<string>, choice: number): string | undefined =>
    [...terms].find((term) => choiceOf.get(term) === choice);
  return one.choices.some(
    (choice) => other.choices.includes(choice) && first(one.terms, choice) !== first(other.terms, choice),
  );
}

/** Bounds the work in a large vault. */
const mostCompared = 2000;
const mostPerKey = 50;

const indexOf = derived(async (notes: Note[]) => {
  const index = new Map<string | number, Note[]>();
  await eachInSlices(notes.toSorted((a, b) => b.at - a.at).slice(0, mostCompared), (note) => {
    for (const key of subjectOf(note).keys) if (!index.get(key)?.push(note)) index.set(key, [note]);
  });
  return index;
});

/** Those of `notes` that may disagree with this one, the newest first. */
export async function rivalsOf(note: Compared, notes: Note[]): Promise<Note[]> {
  const index = await indexOf(notes);
  const candidates = new Set(subjectOf(note).keys.flatMap((key) => index.get(key)?.slice(0, mostPerKey) ?? []));
  return [...candidates]
    .filter((other) => other.text !== note.text && areRivals(note, other))
    .sort((a, b) => b.at - a.at);
}
