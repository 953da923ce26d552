import { hole } from "./holes.ts";

// Python, JavaScript, TypeScript and jq write calls and object literals alike, and those are all that lint reads.

export interface Token {
  kind: "name" | "number" | "string" | "mark";
  /** For a string, its value with holes. */
  text: string;
  at: number;
  end: number;
  /** For a bracket, the index of its partner. */
  open?: number;
  close?: number;
}

const quoted = (quote: string): string => String.raw`${quote}(?:\\[^]|[^\\${quote}\n])*${quote}?`;
const rest = String.raw`(?<name>[A-Za-z_$][\w$]*)|(?<number>\d[\w.]*)|(?<mark>[=!<>]==?|=>|\?\.|\?\?|\|\||&&|\+=|\.\.\.|\S)`;
const regexLiteral = String.raw`(?<=[(,=:[!&|?]\s{0,40}|return )/(?:\\.|\[(?:\\.|[^\]\\\n]){0,200}\]|[^/\\\n[]){1,400}/`;
const patterns = {
  python: new RegExp(
    `(?<comment>#.*)|(?<string>[rRbBfFuU]{0,2}(?:"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|${quoted('"')}|${quoted("'")}))|${rest}`,
    "g",
  ),
  javascript: new RegExp(
    String.raw`(?<comment>//.*|^#!.*|/\*[^]*?(?:\*/|$))|(?<string>\x60(?:\\[^]|[^\\\x60])*\x60?|${quoted('"')}|${quoted("'")})|${regexLiteral}|${rest}`,
    "g",
  ),
};

function stringValue(literal: string): string {
  const [, prefix = "", quote = ""] = literal.match(/^(\w*)("""|'''|.)/) ?? [];
  const body = literal.slice(prefix.length + quote.length, -quote.length);
  const expansion = quote === "`" ? /\$\{[^{}]*\}/g : /f/i.test(prefix) ? /(?<!\{)\{[^{}]+\}(?!\})/g : /\\\([^()]*\)/g;
  const text = body.replace(expansion, hole()).replace(/\\([n"'\\])/g, (_, mark) => (mark === "n" ? "\n" : mark));
  return /f/i.test(prefix) ? text.replace(/([{}])\1/g, "$1") : text;
}

export function tokenize(text: string, language: keyof typeof patterns): Token[] {
  const tokens: Token[] = [];
  const open: number[] = [];
  for (const { 0: written, index: at, groups = {} } of text.matchAll(patterns[language])) {
    if (groups.comment) continue;
    const kind = groups.string ? "string" : groups.name ? "name" : groups.number ? "number" : "mark";
    const token: Token = {
      kind,
      text: kind === "string" ? stringValue(written) : written,
      at,
      end: at + written.length,
    };
    if (/^[([{]$/.test(written)) open.push(tokens.length);
    else if (/^[)\]}]$/.test(written)) token.open = open.pop();
    const partner = token.open === undefined ? undefined : tokens[token.open];
    if (partner) partner.close = tokens.length;
    tokens.push(token);
  }
  return tokens;
}

/** The tokens from the first index up to the second. */
export type Range = [from: number, to: number];

export const isMark = (token: Token | undefined, ...marks: string[]): boolean =>
  token?.kind === "mark" && marks.includes(token.text);

/** What stands between the commas inside the bracket at `open`. */
export function itemsIn(tokens: Token[], open: number): Range[] {
  const close = tokens[open]?.close ?? open;
  const items: Range[] = [];
  let from = open + 1;
  for (let index = from; index < close; index = (tokens[index]?.close ?? index) + 1) {
    if (!isMark(tokens[index], ",")) continue;
    items.push([from, index]);
    from = index + 1;
  }
  return from < close ? [...items, [from, close]] : items;
}

const constants: Record<string, unknown> = {
  true: true,
  True: true,
  false: false,
  False: false,
  null: null,
  None: null,
};

/** The value of an expression, with a hole for each part that is computed. */
export function literalAt(tokens: Token[], [from, to]: Range, depth = 0): unknown {
  const first = tokens[from];
  if (!first || depth > 8) return hole();
  if (first.kind === "string") {
    const parts = tokens.slice(from, to);
    if (parts.every(({ kind }) => kind === "string")) return parts.map(({ text }) => text).join("");
    return isMark(parts[1], "+", "%") ? first.text + hole() : hole();
  }
  if ((first.close ?? from) !== to - 1) return hole();
  if (first.kind === "number") return Number(first.text);
  if (first.kind === "name") return Object.hasOwn(constants, first.text) ? constants[first.text] : hole();
  const items = itemsIn(tokens, from);
  if (first.text === "[") return items.map((item) => literalAt(tokens, item, depth + 1));
  if (first.text === "(" && items[0]) return literalAt(tokens, items[0], depth + 1);
  if (first.text !== "{" || items.some(([key]) => tokens[key]?.kind === "mark")) return hole();
  return Object.fromEntries(
    items.map(([key, end]) => [
      tokens[key]?.text.replace(/^\$/, ""),
      isMark(tokens[key + 1], ":") ? literalAt(tokens, [key + 2, end], depth + 1) : hole(),
    ]),
  );
}
