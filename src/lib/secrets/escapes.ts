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
  /[\r\n -/:-@[-`{-~]/.test(character) ? character : letters[character],
);
const characterCode = matching(/\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2})/y, (escaped) =>
  String.fromCharCode(Number.parseInt(escaped.slice(2), 16)),
);

/** JSON, string literals, a continued line, and a quote inside a shell's quotes. */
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

/** What stands between the lines of a wrapped value: quotes, a line number, a diff's or a comment's sign. */
const wrapping = /\n(?:[+>#-] ?| *\d{1,7}[\t:]|(?<=(["'](?: \+)?\r?)\n)[ \t]*["'])(?=[\w+/]{2})/y;

const wrappings = withSign("\n", (text, at) => {
  wrapping.lastIndex = at;
  const match = wrapping.exec(text);
  return match ? { start: at - (match[1]?.length ?? 0), end: wrapping.lastIndex, decoded: "\n" } : undefined;
});

/** Each with how much of a layer it is. A terminal's colours can come on top of two encoders' layers. */
const escapings: [Escaping, number][] = [
  [backslashes, 1],
  [percents, 1],
  [entities, 1],
  [wrappings, 1],
  [colours, 0.5],
];
const maxLayers = 2.5;

/** Text between escapes that are nearer to each other than this is kept whole. */
const nearby = 200;

/** The part of an escape-free stretch that is on no line with an escape, or over `reach` characters from one. */
function gapIn(text: string, from: number, to: number, reach: number): Escape | undefined {
  const after = from ? text.slice(from, from + reach) : "";
  const before = to < text.length ? text.slice(Math.max(from, to - reach), to) : "";
  const start = from + (after.indexOf("\n") + 1 || after.length);
  const end = to - before.length + before.lastIndexOf("\n") + 1;
  // It becomes a character that no value has, so that nothing is found across it.
  return end - start > nearby ? { start, end, decoded: "\x7f" } : undefined;
}

/** The text's escapes and the gaps between them, in order. None if it has no escape. */
function escapesIn(text: string, next: Escaping, reach: number): Escape[] {
  const escapes: Escape[] = [];
  let done = 0;
  for (let found = next(text, 0); found || done; found = next(text, done)) {
    const to = found?.start ?? text.length;
    const gap = to - done > nearby && gapIn(text, done, to, reach);
    if (gap) escapes.push(gap);
    if (!found) break;
    // An escape that starts before its sign can share a character with the last one.
    if (found.start < done) found.start = done;
    escapes.push(found);
    done = found.end;
  }
  return escapes;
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

/** The search, which also looks under two layers of escaping. `longest` is the most characters that a find can need. */
export function throughEscapes(search: Search, longest: number): Search {
  // Blanks and another layer's escapes lengthen a find.
  const reach = Math.max(nearby, 3 * longest);
  function searchUnder(text: string, layers: number): Secret[] {
    let found = search(text);
    for (const [escaping, layer] of escapings) {
      const escapes = layer <= layers ? escapesIn(text, escaping, reach) : [];
      if (escapes.length) found = found.concat(placeAmong(escapes, searchUnder(decode(text, escapes), layers - layer)));
    }
    return found;
  }
  return (text) => searchUnder(text, maxLayers);
}
