import { resident } from "../../lib/resident.ts";
import { eachInSlices } from "../../lib/slices.ts";
import { framingWords } from "./english.ts";
import type { Note } from "./note.ts";
import { type Corpus, corpusOf, createIndex, passageLength, relativesOf, type SearchIndex } from "./search-index.ts";
import { termsIn } from "./words.ts";

/** BM25's usual values. */
const whole = { k: 1.2, b: 0.75 };
/** Within a passage, repeats count for less. */
const passageK = 0.8;
const phrase = { reach: 3, weight: 0.4 };
const relativeShare = 0.35;
const framingShare = 0.5;
/** How many notes beyond those asked for have their passages and phrases looked at. */
const shortlist = 200;

/** One term of the query. */
export interface Term {
  stem: string;
  /** Its place among the query's terms. */
  order: number;
  /** How many notes hold it. */
  notes: number;
  /** What it is worth in a whole note, and in a passage: more, the rarer it is. */
  noteWeight: number;
  passageWeight: number;
}

/** An indexed term that counts as a query's term, fully or in part. */
interface Form {
  term: Term;
  share: number;
}

interface Query {
  terms: Term[];
  forms: Form[];
  /** By term number: the place in `forms`, from 1. Every word of every note is looked up in it. */
  slots: Uint32Array;
  /** By a term's order. All zero between two notes. */
  counts: Float64Array;
}

type Hit = Form & { place: number };

export interface Match {
  note: Note;
  score: number;
  /** The query's terms that stand in the note's best passage. */
  shared: Term[];
  /** Two of them stand together, as they do in the query. */
  inPhrase: boolean;
}

const framing = new Set(framingWords.flatMap(termsIn));
const search = resident("memory.index", () => ({ index: createIndex() }));

/** The index is derived from the notes, so it can go at any time. */
export function dropIndex(): void {
  search().index = createIndex();
}

const rarity = (holding: number, all: number): number => Math.log((all + 1) / (Math.min(holding, all) + 0.5));

const saturated = (count: number, k: number, norm = 1): number => (count * (k + 1)) / (count + k * norm);

function prepare(text: string, index: SearchIndex, { rows, inNotes, inPassages, passages }: Corpus): Query {
  const stems = [...new Set(termsIn(text))];
  const forms: Form[] = [];
  const slots = new Uint32Array(inNotes.length);
  const terms = stems.map((stem, order): Term => {
    const term = { stem, order, notes: 0, noteWeight: 0, passageWeight: 0 };
    let holding = 0;
    for (const form of [stem, ...relativesOf(index, stem).filter((other) => !stems.includes(other))]) {
      const number = index.numbers.get(form) ?? slots.length;
      if (slots[number] !== 0) continue;
      const share = form === stem ? 1 : relativeShare;
      slots[number] = forms.push({ term, share });
      term.notes += share * (inNotes[number] ?? 0);
      holding += share * (inPassages[number] ?? 0);
    }
    const weight = framing.has(stem) ? framingShare : 1;
    term.noteWeight = weight * rarity(term.notes, rows.length);
    term.passageWeight = weight * rarity(holding, passages);
    return term;
  });
  return { terms, forms, slots, counts: new Float64Array(terms.length) };
}

/** BM25, and with `passageShare` 1 also what the best passage would add if every term stood in it. */
function wholeScore(row: Uint32Array, query: Query, averageLength: number, passageShare: number): number {
  const { terms, forms, slots, counts } = query;
  let found = false;
  for (let place = 0; place < row.length; place++) {
    const slot = slots[row[place] as number] as number;
    if (slot === 0) continue;
    const { term, share } = forms[slot - 1] as Form;
    counts[term.order] = (counts[term.order] as number) + share;
    found = true;
  }
  if (!found) return 0;
  const norm = 1 - whole.b + (whole.b * row.length) / averageLength;
  let score = 0;
  for (let order = 0; order < terms.length; order++) {
    const count = counts[order] as number;
    if (count === 0) continue;
    const { noteWeight, passageWeight } = terms[order] as Term;
    score += noteWeight * saturated(count, whole.k, norm) + passageShare * passageWeight * saturated(count, passageK);
    counts[order] = 0;
  }
  return score;
}

function hitsIn(row: Uint32Array, { forms, slots }: Query): Hit[] {
  const hits: Hit[] = [];
  for (let place = 0; place < row.length; place++) {
    const slot = slots[row[place] as number] as number;
    if (slot === 0) continue;
    const { term, share } = forms[slot - 1] as Form;
    hits.push({ term, share, place });
  }
  return hits;
}

/** Slides a window over the note. */
function bestPassage(hits: Hit[], { counts }: Query): { score: number; hits: Hit[] } {
  let best = { score: 0, from: 0, to: 0 };
  let score = 0;
  const count = ({ term, share }: Hit, sign: number): void => {
    const before = counts[term.order] as number;
    counts[term.order] = before + sign * share;
    score += term.passageWeight * (saturated(before + sign * share, passageK) - saturated(before, passageK));
  };
  let from = 0;
  hits.forEach((hit, to) => {
    count(hit, 1);
    while (hit.place - (hits[from] as Hit).place >= passageLength) count(hits[from++] as Hit, -1);
    if (score > best.score) best = { score, from, to };
  });
  counts.fill(0);
  return { score: best.score, hits: hits.slice(best.from, best.to + 1) };
}

/** Terms that stand together in the query and in the note are likely a phrase. Each pair counts once. */
function phraseScore(hits: Hit[]): number {
  const pairs: number[] = [];
  for (let index = 1; index < hits.length; index++) {
    const a = hits[index - 1] as Hit;
    const b = hits[index] as Hit;
    if (b.place - a.place > phrase.reach || Math.abs(a.term.order - b.term.order) !== 1) continue;
    const pair = Math.min(a.term.order, b.term.order);
    const worth = (a.share * b.share * (a.term.passageWeight + b.term.passageWeight)) / (1 + b.place - a.place);
    pairs[pair] = Math.max(pairs[pair] ?? 0, worth);
  }
  return phrase.weight * pairs.reduce((sum, worth) => sum + worth, 0);
}

/** The notes that best answer a query, by the whole note, its best passage and the phrases that it shares. */
export async function rank(
  notes: readonly Note[],
  text: string,
  limit: number,
): Promise<{ terms: Term[]; matches: Match[] }> {
  const { index } = search();
  const corpus = await corpusOf(index, notes);
  const { rows, averageLength } = corpus;
  const query = prepare(text, index, corpus);

  const upperBounds = new Float64Array(rows.length);
  await eachInSlices(rows.keys(), (number) => {
    upperBounds[number] = wholeScore(rows[number] as Uint32Array, query, averageLength, 1);
  });
  const least = Math.max(Number.MIN_VALUE, upperBounds.toSorted().at(-limit - shortlist) ?? 0);

  const matches: Match[] = [];
  const candidates: number[] = [];
  for (let number = 0; number < rows.length; number++)
    if ((upperBounds[number] as number) >= least) candidates.push(number);
  await eachInSlices(candidates, (number) => {
    const row = rows[number] as Uint32Array;
    const hits = hitsIn(row, query);
    const passage = bestPassage(hits, query);
    const phrases = phraseScore(hits);
    matches.push({
      note: notes[number] as Note,
      score: wholeScore(row, query, averageLength, 0) + passage.score + phrases,
      shared: [...new Set(passage.hits.filter(({ share }) => share === 1).map(({ term }) => term))],
      inPhrase: phrases > 0,
    });
  });
  matches.sort((a, b) => b.score - a.score || b.note.at - a.note.at);
  return { terms: query.terms, matches: matches.slice(0, limit) };
}
