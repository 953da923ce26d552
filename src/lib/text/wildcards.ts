// Patterns that users write are matched here and never as regular expressions, which can take for ever on a long text.
// For a given pattern, each function takes time in proportion to the text.

import { attempt } from "../errors.ts";

/** Whether a text is made of these pieces in order, with anything between them. */
function piecesFit(pieces: readonly string[], text: string): boolean {
  const [first = "", last = ""] = [pieces[0], pieces.at(-1)];
  if (pieces.length === 1) return text === first;
  if (!text.startsWith(first) || !text.endsWith(last)) return false;
  let at = first.length;
  for (const piece of pieces.slice(1, -1)) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return at <= text.length - last.length;
}

/** Tests whole texts against a pattern in which `a|b` is either and `*` is any text. */
export function wildcard(pattern: string): (text: string) => boolean {
  const choices = pattern.split("|");
  const exact = new Set(choices);
  const starred = choices.filter((choice) => choice.includes("*")).map((choice) => choice.split("*"));
  return (text) => exact.has(text) || starred.some((pieces) => piecesFit(pieces, text));
}

function characterTest(token: string): (character: string) => boolean {
  if (token.length === 1) return (character) => token === "?" || token === character;
  const set = token.includes("[:") ? /./s : attempt(() => new RegExp(token.replace("[!", "[^")));
  return (character) => set?.test(character) ?? false;
}

/** Whether a name fits a shell pattern. One `!(a|b)` is exact, and Bash's other groups count as a star. */
export function nameFits(pattern: string, name: string): boolean {
  if (!/[?[(]/.test(pattern)) return piecesFit(pattern.split("*"), name);
  if (/[!@+*?]\(.*\)/.test(pattern)) {
    const [, before, excluded = "", after] = pattern.match(/^([^()]*)!\(([^()]*)\)([^()]*)$/) ?? [];
    const isExcluded = before !== undefined && excluded.split("|").some((one) => nameFits(before + one + after, name));
    return !isExcluded && nameFits(pattern.replace(/[!@+*?]\(.*\)/s, "*"), name);
  }
  const tokens = pattern.match(/\[[!^]?\]?(?:\[:\w+:\]|[^\]])*\]|./gs) ?? [];
  const tests = tokens.map(characterTest);
  let [token, at, star, resume] = [0, 0, -1, 0];
  while (at < name.length) {
    if (tokens[token] === "*") [star, resume] = [token++, at];
    else if (tests[token]?.(name.charAt(at))) [token, at] = [token + 1, at + 1];
    else if (star < 0) return false;
    else [token, at] = [star + 1, ++resume];
  }
  return tokens.slice(token).every((rest) => rest === "*");
}

const segmentFits = (pattern: string, name: string, hiddenToo: boolean): boolean =>
  pattern === name || ((hiddenToo || pattern[0] === "." || name[0] !== ".") && nameFits(pattern, name));

/** Whether a path fits a pattern, or with `below`, lies in a folder that does. */
export function pathFits(pattern: string, path: string, { below = false, hiddenToo = false } = {}): boolean {
  const names = path.split("/").filter(Boolean);
  let ends = [0];
  let deep = hiddenToo;
  for (const segment of pattern.split("/").filter(Boolean)) {
    const [first] = ends;
    if (first === undefined) return false;
    deep ||= segment === "**";
    ends =
      segment === "**"
        ? Array.from({ length: names.length - first + 1 }, (_, more) => first + more)
        : ends
            .filter((end) => end < names.length && segmentFits(segment, names[end] ?? "", deep))
            .map((end) => end + 1);
  }
  return below ? ends.length > 0 : ends.includes(names.length);
}

const maxChoices = 256;
const innermostChoice = /\{([^{}]*,[^{}]*)\}|\{(\d{1,3})\.\.(\d{1,3})\}|([@+?])\(([^()]*)\)/;

/** The patterns that one with `{a,b}`, `{1..3}` or `@(a|b)` stands for. */
export function choicesOf(pattern: string): string[] {
  const done: string[] = [];
  const pending = [pattern];
  for (let next = pending.pop(); next !== undefined && done.length < maxChoices; next = pending.pop()) {
    const match = next.match(innermostChoice);
    if (!match) {
      done.push(next);
      continue;
    }
    const [whole, list, from, to, mark, group = ""] = match;
    const choices = mark
      ? [...group.split("|"), ...(mark === "?" ? [""] : [])]
      : (list?.split(",") ??
        Array.from({ length: Number(to) - Number(from) + 1 }, (_, step) => String(Number(from) + step)));
    const [before, after] = [next.slice(0, match.index), next.slice((match.index ?? 0) + whole.length)];
    for (const choice of choices.reverse()) pending.push(before + choice + after);
  }
  return done;
}
