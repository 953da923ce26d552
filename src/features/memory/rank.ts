import { framingWords } from "./english.ts";
import type { Note } from "./note.ts";
import { paced } from "./paced.ts";
import { createIndex, relativesOf, rowOf, type SearchIndex } from "./search-index.ts";
import { termsIn } from "./words.ts";

/** BM25's usual values. */
const whole = { k: 1.2, b: 0.75 };
/** The size is in indexed words: two or three sentences. Repeats count for less than in a whole note. */
const passage = { size: 28, k: 0.8 };
const phrase = { reach: 3, weight: 0.4 };
const relativeShare = 0.35;
const framingShare = 0.5;

/** One term of the query. */
export interface Term {
  stem: string;
  /** How many notes hold it. */
  notes: number;
  /** How many passages hold it. */
  passages: number;
  /** What it is worth in a whole note, and in a passage: more, the rarer it is. */
  noteWeight: number;
  passageWeight: number;
  /** Its place among the query's terms. */
  order: number;
  /** Scratch, while one note is scored. */
  count: number;
}

/** An indexed term that counts as a query's term, fully or in part. */
interface Form {
  term: Term;
  share: number;
}

interface Candidate {
  note: Note;
  row: Uint32Array;
  /** The places in the row where a form stands. */
  places: number[];
}

export interface Match {
  note: Note;
  score: number;
  /** The query's terms that stand in the note's best passage. */
  shared: Term[];
  /** Two of them stand together, as they do in the query. */
  inPhrase: boolean;
}

const framing = new Set(framingWords.flatMap(termsIn));
let current = createIndex();

/** The index is derived from the notes, so it can go at any time. */
export function dropIndex(): void {
  current = createIndex();
}

/** By term number. An array, since every word of every note is looked up in it. */
type Forms = (Form | undefined)[];

function formsOf(index: SearchIndex, terms: Term[]): Forms {
  const forms: Forms = new Array(index.numbers.size).fill(undefined);
  const add = (stem: string, form: Form): void => {
    const number = index.numbers.get(stem);
    if (number !== undefined) forms[number] ??= form;
  };
  for (const term of terms) add(term.stem, { term, share: 1 });
  for (const term of terms) for (const stem of relativesOf(index, term.stem)) add(stem, { term, share: relativeShare });
  return forms;
}

function placesIn(row: Uint32Array, forms: Forms): number[] | undefined {
  let places: number[] | undefined;
  for (let place = 0; place < row.length; place++) {
    if (forms[row[place] as number] === undefined) continue;
    places ??= [];
    places.push(place);
  }
  return places;
}

const formAt = ({ row }: Candidate, forms: Forms, place: number): Form => forms[row[place] as number] as Form;

/** Adds one note to the counts of the notes and passages that hold each term. */
function tally(candidate: Candidate, forms: Forms): void {
  for (const place of candidate.places) {
    const { term, share } = formAt(candidate, forms, place);
    const within = 1 + Math.floor(place / passage.size);
    if (!term.count) term.notes += share;
    if (term.count !== within) term.passages += share;
    term.count = within;
  }
  for (const place of candidate.places) formAt(candidate, forms, place).term.count = 0;
}

const rarity = (holding: number, all: number): number => Math.log(1 + (all - holding + 0.5) / (holding + 0.5));

const saturated = (count: number, k: number, norm = 1): number => (count * (k + 1)) / (count + k * norm);

/** BM25. */
function wholeScore(candidate: Candidate, forms: Forms, averageLength: number): number {
  const norm = 1 - whole.b + (whole.b * candidate.row.length) / averageLength;
  let score = 0;
  for (const place of candidate.places) {
    const { term, share } = formAt(candidate, forms, place);
    term.count += share;
  }
  for (const place of candidate.places) {
    const { term } = formAt(candidate, forms, place);
    score += term.noteWeight * saturated(term.count, whole.k, norm);
    term.count = 0;
  }
  return score;
}

/** Slides a window over the note. `from` and `to` index the candidate's places. */
function bestPassage(candidate: Candidate, forms: Forms): { score: number; from: number; to: number } {
  const { places } = candidate;
  const best = { score: 0, from: 0, to: 0 };
  let score = 0;
  const count = (index: number, sign: number): void => {
    const { term, share } = formAt(candidate, forms, places[index] as number);
    score -= term.passageWeight * saturated(term.count, passage.k);
    term.count += sign * share;
    score += term.passageWeight * saturated(term.count, passage.k);
  };
  for (let from = 0, to = 0; to < places.length; to++) {
    count(to, 1);
    while ((places[to] as number) - (places[from] as number) >= passage.size) count(from++, -1);
    if (score > best.score) Object.assign(best, { score, from, to });
  }
  for (const place of places) formAt(candidate, forms, place).term.count = 0;
  return best;
}

/** Terms that stand together in the query and in the note are likely a phrase. Each pair counts once. */
function phraseScore(candidate: Candidate, forms: Forms): number {
  const { places } = candidate;
  const pairs: number[] = [];
  for (let index = 1; index < places.length; index++) {
    const [before, place] = [places[index - 1] as number, places[index] as number];
    if (place - before > phrase.reach) continue;
    const [a, b] = [formAt(candidate, forms, before), formAt(candidate, forms, place)];
    if (Math.abs(a.term.order - b.term.order) !== 1) continue;
    const pair = Math.min(a.term.order, b.term.order);
    const worth = (a.share * b.share * (a.term.passageWeight + b.term.passageWeight)) / (1 + place - before);
    pairs[pair] = Math.max(pairs[pair] ?? 0, worth);
  }
  return pairs.reduce((sum, worth) => sum + worth, 0);
}

/** The notes that best answer a query, by the whole note, its best passage and the phrases that it shares. */
export async function rank(
  notes: readonly Note[],
  query: string,
  limit: number,
): Promise<{ terms: Term[]; matches: Match[] }> {
  const index = current;
  const rows: Uint32Array[] = [];
  await paced(notes, (note) => rows.push(rowOf(index, note)));
  const terms = [...new Set(termsIn(query))].map(
    (stem, order): Term => ({ stem, order, notes: 0, passages: 0, noteWeight: 0, passageWeight: 0, count: 0 }),
  );
  const forms = formsOf(index, terms);

  const candidates: Candidate[] = [];
  let length = 0;
  let passages = 0;
  await paced(rows.entries(), ([number, row]) => {
    length += row.length;
    passages += Math.ceil(row.length / passage.size);
    const places = placesIn(row, forms);
    if (!places) return;
    const candidate = { note: notes[number] as Note, row, places };
    candidates.push(candidate);
    tally(candidate, forms);
  });
  for (const term of terms) {
    const weight = framing.has(term.stem) ? framingShare : 1;
    term.noteWeight = weight * rarity(term.notes, notes.length);
    term.passageWeight = weight * rarity(term.passages, passages);
  }

  const scored: { candidate: Candidate; score: number }[] = [];
  await paced(candidates, (candidate) => {
    const score =
      wholeScore(candidate, forms, length / notes.length) +
      bestPassage(candidate, forms).score +
      phrase.weight * phraseScore(candidate, forms);
    scored.push({ candidate, score });
  });
  scored.sort((a, b) => b.score - a.score || b.candidate.note.at - a.candidate.note.at);
  const matches = scored.slice(0, limit).map(({ candidate, score }) => {
    const { from, to } = bestPassage(candidate, forms);
    const inPassage = candidate.places.slice(from, to + 1).map((place) => formAt(candidate, forms, place));
    const exact = inPassage.flatMap(({ term, share }) => (share === 1 ? term : []));
    return { note: candidate.note, score, shared: [...new Set(exact)], inPhrase: phraseScore(candidate, forms) > 0 };
  });
  return { terms, matches };
}
