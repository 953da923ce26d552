// Finds known values in a text, in one pass whatever their number: a hash of the last six characters picks out the few
// places that are worth comparing. Blanks are skipped, so a value is found in a block that was wrapped or indented.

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

/** One spelling of a value, without blanks. */
interface Needle {
  source: KnownValue;
  text: string;
  /** How much of it counts as a find. A part of a random value does, because programs cut and abbreviate. */
  enough: number;
  /** It could be words, so spaces inside it make it something else. */
  unbroken?: boolean;
  /** Whether the character before it, and the one after it, hold some of the value's bits. */
  shares?: [before: boolean, after: boolean];
}

export const minValueLength = 6;
const minPart = 16;
const space = 32;
const filterBits = 20;

/** Each character takes five bits of thirty, so the seventh pushes the first one out. A blank changes nothing. */
function roll(hash: number, code: number): number {
  // All ones, or zero for a blank. A branch here would be mispredicted at every word.
  const counts = (space - code) >> 31;
  return ((hash << (5 & counts)) ^ (code & 31 & counts)) & 0x3fffffff;
}

const slotOf = (hash: number): number => Math.imul(hash, 0x9e3779b1) >>> (32 - filterBits);

function needlesOf(source: KnownValue): Needle[] {
  const { value } = source;
  const bytes = Buffer.from(value);
  const random = value.length > minPart && !/\s/.test(value) && looksRandom(value);
  const needle = (spelling: string, part: number, more?: Partial<Needle>): Needle => {
    const text = spelling.replace(/[\0- ]/g, "");
    return { source, text, enough: random && !source.onlyWhole ? Math.min(part, text.length) : text.length, ...more };
  };
  const base64 = [0, 1, 2].flatMap((shift) => {
    const block = Buffer.concat([Buffer.alloc(shift), bytes]);
    const own = block.toString("base64").slice(Math.ceil((shift * 4) / 3), Math.floor((block.length * 4) / 3));
    const shares: Needle["shares"] = [shift > 0, block.length % 3 > 0];
    return [own, own.replaceAll("+", "-").replaceAll("/", "_")].map((text) => needle(text, 22, { shares }));
  });
  const all = [
    needle(value, minPart, { unbroken: !random && !/\s/.test(value) }),
    needle(value.replaceAll(" ", "+"), minPart),
    needle(bytes.toString("hex"), 2 * minPart),
    needle(bytes.toString("hex").toUpperCase(), 2 * minPart),
    ...base64,
  ];
  return all.filter(
    ({ text }, at) => text.length >= minValueLength && all.findIndex((each) => each.text === text) === at,
  );
}

/** The place of as much of the needle as stands around `at`, where the text has the needle's character `offset`. */
function extend(text: string, at: number, needle: Needle, offset: number): Secret | undefined {
  let [start, end, first, last] = [at + 1, at + 1, offset + 1, offset + 1];
  for (let from = at; from >= 0 && first > 0; from--) {
    const code = text.charCodeAt(from);
    if (code <= space) continue;
    if (code !== needle.text.charCodeAt(first - 1)) break;
    start = from;
    first--;
  }
  if (last - first < minValueLength) return undefined;
  for (let to = end; to < text.length && last < needle.text.length; to++) {
    const code = text.charCodeAt(to);
    if (code <= space) continue;
    if (code !== needle.text.charCodeAt(last)) break;
    end = to + 1;
    last++;
  }
  if (last - first < needle.enough || (needle.unbroken && /[ \t]/.test(text.slice(start, end)))) return undefined;
  // A value's readable start, such as `django-insecure-`, is no secret by itself.
  if (last - first < needle.text.length && !needle.shares && !looksRandom(needle.text.slice(first, last)))
    return undefined;
  if (needle.shares?.[0] && !first && /[\w+/-]/.test(text.charAt(start - 1))) start--;
  if (needle.shares?.[1] && last === needle.text.length && /[\w+/-]/.test(text.charAt(end))) end++;
  return { name: needle.source.name, start, end, known: true, doubtful: needle.source.doubtful };
}

type Anchors = Map<number, { needle: Needle; offset: number }[]>;

function scan(text: string, filter: Uint8Array, anchors: Anchors): Secret[] {
  const found: Secret[] = [];
  const reached = new Map<Needle, number>();
  for (let at = 0, hash = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    hash = roll(hash, code);
    const slot = slotOf(hash);
    if (!((filter[slot >>> 3] as number) & (1 << (slot & 7))) || code <= space) continue;
    for (const { needle, offset } of anchors.get(hash) ?? []) {
      const secret = at >= (reached.get(needle) ?? 0) && extend(text, at, needle, offset);
      if (!secret) continue;
      found.push(secret);
      reached.set(needle, secret.end);
    }
  }
  return found;
}

const letters: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f" };
const entities: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** Ways to escape text. Each is undone, instead of listing what every encoder makes of a value. */
const escapings: [pattern: RegExp, decode: (escaped: string) => string][] = [
  [
    /%[c-f][\da-f](?:%[89ab][\da-f]){1,3}|%[0-7][\da-f]/gi,
    (escaped) => Buffer.from(escaped.replaceAll("%", ""), "hex").toString(),
  ],
  [
    // JSON and string literals, a quote inside a shell's quotes, and a terminal's colours.
    /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|[nrtbf]|[ -/:-@[-`{-~])|'\\''|\x1b(?:\[[\d;:]{0,30}[mK]|\(B)/g,
    (escaped) => {
      if (escaped[0] !== "\\") return escaped[0] === "'" ? "'" : "";
      if (escaped.length > 2) return String.fromCharCode(Number.parseInt(escaped.slice(2), 16));
      return letters[escaped.charAt(1)] ?? escaped.charAt(1);
    },
  ],
  [
    // What stands between the lines of a wrapped value: a continuation, quotes, a line number, a diff's or a comment's sign.
    /(?:\\\r?\n|["'](?: \+)?\r?\n[ \t]{0,40}["']|\n(?: {0,8}\d{1,7}[\t:]|[+>#-] ?))(?=[\w+/]{2})/g,
    () => "\n",
  ],
  [
    /&(?:amp|lt|gt|quot|apos|#\d{2,3}|#x[\da-fA-F]{2});/g,
    (escaped) => entities[escaped.slice(1, -1)] ?? String.fromCharCode(Number(`0${escaped.slice(2, -1)}`)),
  ],
];

/** Moves places in the decoded text to where they are in the text as it was written. */
function placeIn(text: string, [pattern, decode]: (typeof escapings)[number], found: Secret[]): Secret[] {
  const edges = found
    .flatMap((secret) => (["start", "end"] as const).map((edge) => ({ secret, edge, at: secret[edge] })))
    .sort((a, b) => a.at - b.at);
  pattern.lastIndex = 0;
  const escapes = text.matchAll(pattern);
  let next = escapes.next().value;
  let gained = 0;
  for (const { secret, edge, at } of edges) {
    for (; next && next.index - gained < at; next = escapes.next().value)
      gained += next[0].length - decode(next[0]).length;
    secret[edge] = at + gained;
  }
  return found;
}

/** Escapes that are nearer to each other than this are undone in one piece. */
const nearby = 200;

/** The next run of whole lines that have an escape, from `from` on. */
function escapedLines(text: string, pattern: RegExp, from: number): [start: number, end: number] | undefined {
  let [start, end] = [-1, from];
  // An escape can start in the last few characters of a line, and end in the next.
  for (pattern.lastIndex = from; end < text.length; pattern.lastIndex = Math.max(pattern.lastIndex, end - 5)) {
    const at = pattern.exec(text)?.index;
    if (at === undefined || (start >= 0 && at > end + nearby)) break;
    if (start < 0) start = Math.max(from, at && text.lastIndexOf("\n", at - 1) + 1);
    end = text.indexOf("\n", pattern.lastIndex) + 1 || text.length;
  }
  return start < 0 ? undefined : [start, end];
}

/** Searches the text, and what its lines become with up to `depth` layers of escaping undone. */
function searchDecoded(text: string, search: Search, depth: number): Secret[] {
  const found = search(text);
  for (const escaping of depth ? escapings : []) {
    const [pattern, decode] = escaping;
    for (let run = escapedLines(text, pattern, 0); run; run = escapedLines(text, pattern, run[1])) {
      const lines = text.slice(...run);
      const inner = searchDecoded(lines.replace(pattern, decode), search, depth - 1);
      for (const secret of inner.length ? placeIn(lines, escaping, inner) : [])
        found.push({ ...secret, start: secret.start + run[0], end: secret.end + run[0] });
    }
  }
  return found;
}

/** A search for these values: as they are, in hex, in base64 at any alignment, and escaped for a URL, JSON or HTML. */
export function searchFor(values: readonly KnownValue[]): Search {
  if (!values.length) return () => [];
  const filter = new Uint8Array(2 ** filterBits / 8);
  const anchors: Anchors = new Map();
  for (const needle of values.flatMap(needlesOf)) {
    const { text, enough } = needle;
    // Any part that is long enough holds one whole anchor. Values differ most at their ends, so anchors start there.
    for (let offset = text.length - 1; offset >= minValueLength - 1; offset -= enough - minValueLength + 1) {
      let hash = 0;
      for (let at = offset - minValueLength + 1; at <= offset; at++) hash = roll(hash, text.charCodeAt(at));
      const slot = slotOf(hash);
      filter[slot >>> 3] = (filter[slot >>> 3] as number) | (1 << (slot & 7));
      const sharing = anchors.get(hash) ?? [];
      sharing.push({ needle, offset });
      anchors.set(hash, sharing);
      if (enough === text.length) break;
    }
  }
  return (text) => searchDecoded(text, (each) => scan(each, filter, anchors), 2);
}
