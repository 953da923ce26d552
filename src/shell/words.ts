import { posix } from "node:path";
import { forEachChild, type ParsedScript, type SyntaxNode, type Word, type WordPart } from "unbash";
import { expandParameter, valuesFor } from "./parameters.ts";
import { type Scope, spend } from "./scope.ts";
import { withoutQualifier } from "./syntax.ts";
import { unknown } from "./unknown.ts";

/** Follows a substitution's script, and gives what it would print. */
export type Substitute = (script: ParsedScript | undefined, scope: Scope) => string;

// While a word is being expanded, these mark where it splits, the braces that are live, and quotes around nothing.
const [split, open, comma, close, quoted] = ["\uE000", "\uE001", "\uE002", "\uE003", "\uE004"] as const;
const innermostBraces = /\uE001([^\uE001\uE003]*)\uE003/;
const maxRange = 200;

/** Follows the substitutions in a node whose value does not matter. */
export function substitutionsIn(node: SyntaxNode, scope: Scope, substitute: Substitute): void {
  if (node.type === "Script") substitute(node, scope);
  else forEachChild(node, (child) => substitutionsIn(child, scope, substitute));
}

function choicesIn(body: string): string[] {
  if (body.includes(comma)) return body.split(comma);
  const [, from, to] = body.match(/^(-?\d+|[a-z])\.\.(-?\d+|[a-z])(?:\.\.-?\d+)?$/i) ?? [];
  if (from === undefined || to === undefined) return [`{${body}}`];
  if (/[a-z]/i.test(from + to)) return [`[${from}-${to}]`];
  const [low = 0, high = 0] = [Number(from), Number(to)].sort((a, b) => a - b);
  if (high - low >= maxRange) return ["[0-9]*"];
  const width = /^0\d/.test(from) ? from.length : 0;
  return Array.from({ length: high - low + 1 }, (_, step) => String(low + step).padStart(width, "0"));
}

function expandBraces(text: string, scope: Scope): string[] {
  const done = new Set<string>();
  const pending = [text];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    spend(scope.progress, 1, next.length);
    const match = next.match(innermostBraces);
    if (!match) done.add(next.replaceAll(open, "{").replaceAll(comma, ",").replaceAll(close, "}"));
    else {
      const [before, after] = [next.slice(0, match.index), next.slice((match.index ?? 0) + match[0].length)];
      for (const choice of choicesIn(match[1] ?? "").reverse()) pending.push(before + choice + after);
    }
  }
  return [...done];
}

const liveBraces = (text: string): string => text.replaceAll("{", open).replaceAll(",", comma).replaceAll("}", close);

function expandPart(part: WordPart, scope: Scope, substitute: Substitute, inQuotes: boolean): string {
  const fields = (values: string[]): string =>
    values.map((value) => (inQuotes ? value : value.replace(separatorsIn(scope), split))).join(split);
  switch (part.type) {
    case "SimpleExpansion": {
      const name = part.text.slice(1);
      const values = valuesFor(scope, name);
      return fields(name === "@" ? values : name === "*" ? [values.join(" ")] : values.slice(0, 1));
    }
    case "ParameterExpansion":
      return fields(expandParameter(part, scope, (word) => expandText(word, scope, substitute)));
    case "CommandExpansion": {
      const output = substitute(part.script, scope);
      let end = output.length;
      while (output[end - 1] === "\n") end--;
      return fields([output.slice(0, end)]);
    }
    case "ProcessSubstitution": {
      const output = substitute(part.script, scope);
      const path = `/dev/fd/${63 + scope.progress.written.size}`;
      scope.progress.written.set(path, output);
      return path;
    }
    case "ArithmeticExpansion":
      substitutionsIn(part, scope, substitute);
      return unknown("number");
    case "DoubleQuoted":
    case "LocaleString": {
      const text = part.parts.map((child) => expandPart(child, scope, substitute, true)).join("");
      return text || (part.text.includes("@") ? "" : quoted);
    }
    case "BraceExpansion": {
      const inner = part.parts?.map((child) =>
        child.type === "Literal" ? liveBraces(child.value) : expandPart(child, scope, substitute, false),
      );
      return inner ? open + inner.join("") + close : liveBraces(part.text.replaceAll("\\", ""));
    }
    case "ExtendedGlob":
      substitutionsIn(part, scope, substitute);
      return part.text;
    case "Glob":
      substitutionsIn(part, scope, substitute);
      return part.value;
    default:
      return part.value || quoted;
  }
}

function expandTilde(text: string, scope: Scope): string {
  return text.replace(/^((?:[\w-]+=)?)~([\w.+-]*)(?=\/|$)/, (_, before: string, user: string) => {
    const [home = ""] = valuesFor(scope, user === "+" ? "PWD" : user === "-" ? "OLDPWD" : "HOME");
    if (!/^\w/.test(user) || user === scope.progress.env.USER || user === posix.basename(home)) return before + home;
    return before + (user === "root" ? "/root" : `/home/${user}`);
  });
}

const hasTilde = (word: Word): boolean => /^(?:\w+=|\{(?:[^'"]*,)?)?~/.test(word.text);

function expandRaw(word: Word, scope: Scope, substitute: Substitute, inQuotes: boolean): string {
  const text = word.parts?.map((part) => expandPart(part, scope, substitute, inQuotes)).join("") ?? word.value;
  spend(scope.progress, 1, text.length);
  return text;
}

/** The arguments that a word becomes. */
export function expandWord(word: Word, scope: Scope, substitute: Substitute): string[] {
  const raw = expandRaw(word, scope, substitute, false);
  const fields = word.parts
    ? (raw.includes(open) ? expandBraces(raw, scope) : [raw])
        .flatMap((text) => text.split(split))
        .filter(Boolean)
        .map((field) => field.replaceAll(quoted, ""))
        .flatMap((field) => (word.parts?.at(-1)?.type === "ExtendedGlob" ? withoutQualifier(field) : field))
    : [raw];
  spend(scope.progress, fields.length - 1);
  return hasTilde(word) ? fields.map((field) => expandTilde(field, scope)) : fields;
}

const unmark = (text: string): string =>
  text.replace(/[\uE000-\uE004]/g, (mark) => [" ", "{", ",", "}", ""][mark.charCodeAt(0) - 0xe000] ?? "");

/** Where an unquoted value splits: at blanks, and at the punctuation that the line puts in IFS. */
function separatorsIn({ vars }: Scope): RegExp {
  const marks = vars.IFS?.[0]?.replace(/[^,:;|]/g, "");
  return marks ? new RegExp(`[ \\t\\n${marks}]+`, "g") : /[ \t\n]+/g;
}

/** A word where the shell does not split it, as in an assignment. */
export function expandText(word: Word, scope: Scope, substitute: Substitute): string {
  const text = unmark(expandRaw(word, scope, substitute, true));
  return hasTilde(word) ? expandTilde(text, scope) : text;
}

export const expandDocument = (parts: readonly WordPart[], scope: Scope, substitute: Substitute): string =>
  unmark(
    parts
      .map((part) => {
        const text = expandPart(part, scope, substitute, true);
        spend(scope.progress, 0, text.length);
        return text;
      })
      .join(""),
  );
