import { distance } from "fastest-levenshtein";
import { eachInSlices } from "../../lib/slices.ts";
import type { Note } from "./note.ts";
import { termsOf, wordsOf } from "./words.ts";

/**
 * Each note as a row of term numbers. A search scans them all, which is quick, and in return a changed note costs
 * only its own row and every word's place is at hand.
 */
export interface SearchIndex {
  numbers: Map<string, number>;
  /** Stemming is the slow part, and words repeat. */
  byWord: Map<string, number[]>;
  /** The terms, by their first letters. */
  byStart: Map<string, string[]>;
  rows: WeakMap<Note, Uint32Array>;
  corpora: WeakMap<readonly Note[], Promise<Corpus>>;
}

/** One list of notes, ready to be searched. */
export interface Corpus {
  rows: Uint32Array[];
  /** By term number: how many notes hold it, and how many passages. */
  inNotes: Uint32Array;
  inPassages: Uint32Array;
  passages: number;
  averageLength: number;
}

/** In indexed words: two or three sentences. */
export const passageLength = 28;

export const createIndex = (): SearchIndex => ({
  numbers: new Map(),
  byWord: new Map(),
  byStart: new Map(),
  rows: new WeakMap(),
  corpora: new WeakMap(),
});

const startOf = (term: string): string => term.slice(0, 3);

function numberOf({ numbers, byStart }: SearchIndex, term: string): number {
  const known = numbers.get(term);
  if (known !== undefined) return known;
  numbers.set(term, numbers.size);
  if (/^\p{L}{4,}$/u.test(term)) {
    if (!byStart.has(startOf(term))) byStart.set(startOf(term), []);
    byStart.get(startOf(term))?.push(term);
  }
  return numbers.size - 1;
}

function numbersIn(index: SearchIndex, text: string): number[] {
  const row: number[] = [];
  for (const word of wordsOf(text)) {
    let numbers = index.byWord.get(word);
    if (!numbers) {
      numbers = termsOf(word).map((term) => numberOf(index, term));
      index.byWord.set(word, numbers);
    }
    for (const number of numbers) row.push(number);
  }
  return row;
}

function rowOf(index: SearchIndex, note: Note): Uint32Array {
  let row = index.rows.get(note);
  if (!row) {
    const body = numbersIn(index, `${note.tags.join(" ")} ${note.paths.join(" ")} ${note.text}`);
    // A file's name is often a title. The words that `memory add` took from the text must not count twice.
    const title = numbersIn(index, note.id.match(/(?<![\p{L}\d])\p{L}{3,}(?![\p{L}\d])/gu)?.join(" ") ?? "");
    row = new Uint32Array(title.filter((number) => !body.includes(number)).concat(body));
    index.rows.set(note, row);
  }
  return row;
}

async function gather(index: SearchIndex, notes: readonly Note[]): Promise<Corpus> {
  const rows: Uint32Array[] = [];
  await eachInSlices(notes, (note) => rows.push(rowOf(index, note)));
  const byTerm = (): Uint32Array => new Uint32Array(index.numbers.size);
  const [inNotes, inPassages, lastPassage] = [byTerm(), byTerm(), byTerm()];
  let [passages, length] = [0, 0];
  await eachInSlices(rows, (row) => {
    const before = passages;
    for (let place = 0; place < row.length; place++) {
      if (place % passageLength === 0) passages++;
      const number = row[place] as number;
      const last = lastPassage[number] as number;
      if (last <= before) inNotes[number] = (inNotes[number] as number) + 1;
      if (last < passages) inPassages[number] = (inPassages[number] as number) + 1;
      lastPassage[number] = passages;
    }
    length += row.length;
  });
  return { rows, inNotes, inPassages, passages, averageLength: length / notes.length };
}

export function corpusOf(index: SearchIndex, notes: readonly Note[]): Promise<Corpus> {
  const corpus = index.corpora.get(notes) ?? gather(index, notes);
  index.corpora.set(notes, corpus);
  return corpus;
}

/** Indexed terms that may mean the same: `auth` and `authent`, or for a term that is nowhere, its likely spelling. */
export function relativesOf({ numbers, byStart }: SearchIndex, term: string): string[] {
  if (term.length < 4) return [];
  const slips = numbers.has(term) || term.length < 5 ? 0 : term.length < 8 ? 1 : 2;
  return (byStart.get(startOf(term)) ?? []).filter(
    (other) =>
      other !== term &&
      (other.startsWith(term) || term.startsWith(other) || (slips > 0 && distance(term, other) <= slips)),
  );
}
