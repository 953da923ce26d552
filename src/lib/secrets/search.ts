// Finds known values in a text, in a time that hardly depends on their number. The text's blanks are dropped, so a value
// is found in a block that was wrapped or indented. A find has some length, so it is enough to look up a gram of five
// characters at every eighth place, and to compare only where a needle has that gram.

import { narrowed, withoutBlanks } from "./bytes.ts";
import { throughEscapes } from "./escapes.ts";
import { type Needle, needlesOf } from "./needles.ts";
import { looksRandom } from "./values.ts";

export interface KnownValue {
  value: string;
  /** Its variable, or its file. */
  name: string;
  /** It comes from a test's settings, so it is made up if they are committed. */
  doubtful?: boolean;
  /** Parts of it are no secret: keys and JWTs share their headers with others. */
  onlyWhole?: boolean;
}

/** A place in a text. It never holds the secret itself. */
export interface Secret {
  /** A known value's name, or a format's, such as `github-token`. */
  name: string;
  start: number;
  end: number;
  /** It is a known value, and not only shaped like a secret. */
  known?: boolean;
  /** Only the name that it is given to says that it is a secret. */
  byName?: boolean;
  /** It may be made up for a test. */
  doubtful?: boolean;
}

export type Search = (text: string) => Secret[];

const gramLength = 5;
const maxStride = 8;
const filterBits = 20;

/** A hash table of the needles' grams. It is made of numbers, since 200 values have 100,000 of them. */
interface Grams {
  needles: readonly Needle[];
  /** Every find holds this many of the table's grams in a row. */
  stride: number;
  /** A Bloom filter, with two bits of one word for each hash. It fits in the processor's cache. */
  filter: Int32Array;
  /** The place of each slot's first entry, or 0. */
  slots: Int32Array;
  /** Four numbers a gram: its hash, its needle, its offset there, and the place of the slot's next entry. */
  entries: Int32Array;
}

const hashAt = (bytes: DataView, at: number): number =>
  Math.imul(bytes.getInt32(at, true) ^ (bytes.getUint8(at + 4) << 5), 0x9e3779b1);

const wordOf = (hash: number): number => hash >>> (32 - filterBits + 5);
const bitsOf = (hash: number): number => (1 << (hash >>> 12)) | (1 << (hash >>> 7));
const slotOf = (hash: number, slots: Int32Array): number => hash >>> (Math.clz32(slots.length) + 1);

function gramsOf(needles: readonly Needle[]): Grams {
  const stride = needles.reduce((least, { enough }) => Math.min(least, enough - gramLength + 1), maxStride);
  /** Rows of `stride` grams start this far apart, so that any part which is long enough holds a whole row. */
  const periodOf = ({ enough }: Needle): number => Math.max(stride, enough - gramLength - stride + 2);
  const count = needles.reduce((sum, needle) => sum + Math.ceil(needle.text.length / periodOf(needle)) * stride, 2);
  const filter = new Int32Array(2 ** filterBits / 32);
  const slots = new Int32Array(2 ** Math.ceil(Math.log2(count)));
  const entries = new Int32Array(4 * count);
  const { bytes } = withoutBlanks(needles.map(({ text }) => text).join(""));
  let [place, start] = [0, 0];
  for (const [index, needle] of needles.entries()) {
    for (let last = needle.text.length - gramLength; last >= 0; last -= periodOf(needle))
      for (let at = Math.max(0, last - stride + 1); at <= last; at++) {
        const hash = hashAt(bytes, start + at);
        const slot = slotOf(hash, slots);
        filter[wordOf(hash)] = (filter[wordOf(hash)] as number) | bitsOf(hash);
        place += 4;
        entries[place] = hash;
        entries[place + 1] = index;
        entries[place + 2] = at;
        entries[place + 3] = slots[slot] as number;
        slots[slot] = place;
      }
    start += needle.text.length;
  }
  return { needles, stride, filter, slots, entries };
}

/** The needle's characters from `first` up to `last` stand in a text without blanks, each at its own offset plus `shift`. */
interface Part {
  needle: Needle;
  first: number;
  last: number;
  shift: number;
}

/** As much of the needle as stands around `at`, where the text may have the needle's character `offset`, if that is enough. */
function partAt(bytes: DataView, at: number, needle: Needle, offset: number): Part | undefined {
  const { text, enough, encoded } = needle;
  const shift = at - offset;
  let [first, last] = [offset, offset];
  while (first > Math.max(0, -shift) && bytes.getUint8(shift + first - 1) === text.charCodeAt(first - 1)) first--;
  while (
    last < Math.min(text.length, bytes.byteLength - shift) &&
    bytes.getUint8(shift + last) === text.charCodeAt(last)
  )
    last++;
  if (last - first < enough) return undefined;
  // A value's readable start, such as `django-insecure-`, is no secret by itself.
  const isSecret = encoded || last - first === text.length || looksRandom(text.slice(first, last));
  return isSecret ? { needle, first, last, shift } : undefined;
}

function partsIn(bytes: DataView, { needles, stride, filter, slots, entries }: Grams): Part[] {
  const parts: Part[] = [];
  const reached = new Map<Needle, number>();
  for (let at = 0, last = bytes.byteLength - gramLength; at <= last; at += stride) {
    const hash = hashAt(bytes, at);
    if (~(filter[wordOf(hash)] as number) & bitsOf(hash)) continue;
    for (let place = slots[slotOf(hash, slots)]; place; place = entries[place + 3]) {
      if (entries[place] !== hash) continue;
      const needle = needles[entries[place + 1] as number] as Needle;
      const part = at >= (reached.get(needle) ?? 0) && partAt(bytes, at, needle, entries[place + 2] as number);
      if (!part) continue;
      parts.push(part);
      reached.set(needle, part.shift + part.last);
    }
  }
  return parts;
}

const base64Character = /[\w+/-]/;

function scan(text: string, grams: Grams): Secret[] {
  const { bytes, placeOf } = withoutBlanks(text);
  return partsIn(bytes, grams).flatMap(({ needle, first, last, shift }) => {
    const { source, shares, unbroken } = needle;
    let [start, end] = [placeOf(shift + first), placeOf(shift + last - 1) + 1];
    if (unbroken && /[ \t]/.test(text.slice(start, end))) return [];
    if (shares?.[0] && !first && base64Character.test(text.charAt(start - 1))) start--;
    if (shares?.[1] && last === needle.text.length && base64Character.test(text.charAt(end))) end++;
    return { name: source.name, start, end, known: true, doubtful: source.doubtful };
  });
}

/** A search for these values: as they are, in hex, in base64 at any alignment, and escaped for a URL, JSON or HTML. */
export function searchFor(values: readonly KnownValue[]): Search {
  if (!values.length) return () => [];
  const grams = gramsOf(values.flatMap(needlesOf));
  const longest = grams.needles.reduce((most, { enough }) => Math.max(most, enough), 0);
  if (values.some(({ value }) => narrowed(value) !== value))
    return throughEscapes((text) => scan(narrowed(text), grams), longest);
  const search = throughEscapes((text) => scan(text, grams), longest);
  // One wide character slows every step for the whole text, and no value has one.
  return (text) => search(Buffer.from(text, "latin1").toString("latin1"));
}
