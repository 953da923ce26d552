// Undoes escaping, colours and the wrapping of lines, instead of listing what every encoder makes of a value. Only the
// text around escapes is decoded and searched again.

import type { Search, Secret } from "./search.ts";

interface Escape {
  start: number;
  end: number;
  decoded: string;
}

/** The first escape whose sign is at `from` or later. */
type Escaping = (text: string, from: number) => Escape | undefined;

/** Each kind of escape has one sign, which `indexOf` finds ten times as fast as a pattern does. */
const withSign =
  (sign: string, read: (text: string, start: number) => Escape | undefined): Escaping =>
  (text, from) => {
    for (let at = text.indexOf(sign, from); at >= 0; at = text.indexOf(sign, at + 1)) {
      const found = read(text, at);
      if (found) return found;
    }
    return undefined;
  };

const matching =
  (sticky: RegExp, decode?: (escaped: string) => string) =>
  (text: string, start: number): Escape | undefined => {
    sticky.lastIndex = start;
    if (!sticky.test(text)) return undefined;
    const end = sticky.lastIndex;
    return { start, end, decoded: decode?.(text.slice(start, end)) ?? "" };
  };

const letters: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f" };

/** What each character means after a backslash. JSON can have thousands of these, so they go without a pattern. */
const afterBackslash = Array.from({ length: 127 }, (_, code) => String.fromCharCode(code)).map((character) =>
  /[ -/:-@[-`{-~]/.test(character) ? character : letters[character],
);
const characterCode = matching(/\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|[0-3][0-7]{2})/y, (escaped) =>
  String.fromCharCode(Number(escaped.replace(/^\\[ux]/, "0x").replace("\\", "0o"))),
);

/** JSON, string literals, and a quote inside a shell's quotes. */
const backslashes = withSign("\\", (text, at) => {
  const decoded = afterBackslash[text.charCodeAt(at + 1)];
  if (decoded === "'" && text[at - 1] === "'" && text[at + 2] === "'") return { start: at - 1, end: at + 3, decoded };
  return decoded ? { start: at, end: at + 2, decoded } : characterCode(text, at);
});

const percents = withSign(
  "%",
  matching(/%[c-f][\da-f](?:%[89ab][\da-f]){1,3}|%[0-7][\da-f]/iy, (escaped) =>
    Buffer.from(escaped.replaceAll("%", ""), "hex").toString(),
  ),
);

const entityNames: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
const entities = withSign(
  "&",
  matching(
    /&(?:amp|lt|gt|quot|apos|#\d{2,3}|#x[\da-fA-F]{2});/y,
    (escaped) => entityNames[escaped.slice(1, -1)] ?? String.fromCharCode(Number(`0${escaped.slice(2, -1)}`)),
  ),
);

const colours = withSign("\x1b", matching(/(?:\x1b(?:\[[\d;:]{0,30}[mK]|\(B)){1,9}/y));

/** What stands between the lines of a wrapped value: a continuation, quotes, a line number, a diff's or a comment's sign. */
const wrapping = /\n(?:(?<=(\\\r?)\n)|(?<=(["'](?: \+)?\r?)\n)[ \t]*["']| *\d{1,7}[\t:]|[+>#-] ?)(?=[\w+/]{2})/y;

const wrappings = withSign("\n", (text, at) => {
  wrapping.lastIndex = at;
  const match = wrapping.exec(text);
  return match
    ? { start: at - (match[1] ?? match[2] ?? "").length, end: wrapping.lastIndex, decoded: "\n" }
    : undefined;
});

const escapings = [backslashes, percents, entities, wrappings];
const maxLayers = 2;

function escapesIn(text: string, next: Escaping): Escape[] {
  const escapes: Escape[] = [];
  for (let found = next(text, 0), done = 0; found; found = next(text, done)) {
    // An escape that starts before its sign can share a character with the last one.
    if (found.start < done) found.start = done;
    escapes.push(found);
    done = found.end;
  }
  return escapes;
}

/** A wrapped value goes on in the next line, so this much is kept on either side of an escape, and the rest of that line. */
const margin = 100;

/** What can be left out of a stretch without escapes. Of a long line, `reach` characters are kept on either side. */
function gapIn(text: string, from: number, to: number, reach: number): Escape | undefined {
  const after = from ? text.slice(from, from + reach) : "";
  const before = to < text.length ? text.slice(Math.max(from, to - reach), to) : "";
  const start = from + (after.indexOf("\n", margin) + 1 || after.length);
  const end = to - before.length + Math.max(0, before.lastIndexOf("\n", before.length - margin));
  // It becomes a character that no value has, so that nothing is found across it.
  return end > start ? { start, end, decoded: "\x7f" } : undefined;
}

/** The escapes, and between them the gaps that need no second search. */
function withGaps(text: string, escapes: readonly Escape[], reach: number): Escape[] {
  const all: Escape[] = [];
  for (let at = 0, done = 0; at <= escapes.length; at++) {
    const next = escapes[at];
    const to = next?.start ?? text.length;
    const gap = to - done > 2 * margin && gapIn(text, done, to, reach);
    if (gap) all.push(gap);
    if (next) all.push(next);
    done = next?.end ?? to;
  }
  return all;
}

function decode(text: string, escapes: readonly Escape[]): string {
  let [result, done] = ["", 0];
  for (const { start, end, decoded } of escapes) {
    result += text.slice(done, start) + decoded;
    done = end;
  }
  return result + text.slice(done);
}

/** Moves places in the decoded text to where they are in the text as it was written. */
function placeAmong(escapes: readonly Escape[], found: Secret[]): Secret[] {
  const edges = found
    .flatMap((secret) => (["start", "end"] as const).map((edge) => ({ secret, edge, at: secret[edge] })))
    .sort((a, b) => a.at - b.at);
  let [passed, gained] = [0, 0];
  for (const { secret, edge, at } of edges) {
    for (let next = escapes[passed]; next && next.start - gained < at; next = escapes[++passed])
      gained += next.end - next.start - next.decoded.length;
    secret[edge] = at + gained;
  }
  return found;
}

/** The search, which also looks under colours and two layers of escaping. `longest` is the most characters that a find can need. */
export function throughEscapes(search: Search, longest: number): Search {
  // Blanks and another layer's escapes lengthen a find.
  const reach = Math.max(2 * margin, 3 * longest);
  function searchUnder(coloured: string, layers: number): Secret[] {
    // No value holds a colour, so the text as it was needs no search of its own.
    const codes = escapesIn(coloured, colours);
    const text = decode(coloured, codes);
    let found = search(text);
    for (const escaping of layers ? escapings : []) {
      const escapes = escapesIn(text, escaping);
      if (!escapes.length) continue;
      const undone = withGaps(text, escapes, reach);
      found = found.concat(placeAmong(undone, searchUnder(decode(text, undone), layers - 1)));
    }
    return codes.length ? placeAmong(codes, found) : found;
  }
  return (text) => searchUnder(text, maxLayers);
}
