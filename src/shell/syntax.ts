import { type ParsedScript, parse } from "unbash";
import { positionAt } from "../lib/text/text.ts";
import { isGlob } from "./glob.ts";
import { type Scope, spend } from "./scope.ts";

const maxTries = 20;
const rejection = "it does not parse as shell";

/** Whether a problem of an analysis is a syntax error in the line itself. */
export const isSyntaxError = (problem: string): boolean => problem.startsWith(rejection);

export const syntaxProblem = ({ script }: Scope, message: string): string =>
  `${script ? `${script} does not parse as shell` : rejection} (${message.slice(0, 100)})`;

/** Zsh's `*(.)` or `*.log(om[1,3])` picks some of what the pattern before the brackets fits. */
const qualifier = /^\((?:#q)?[^()\s|]{1,40}\)(?=$|[\s;&|)])/;

/** A word without its qualifier, and with `D`, which takes hidden files too, as two patterns. */
export function withoutQualifier(word: string): string[] {
  const [, pattern, letters = ""] = word.match(/^(.*\*)\((?:#q)?([-./@=*^%,+[\]\dNDomOaLcrwx]{1,20})\)$/s) ?? [];
  if (pattern === undefined) return [word];
  return letters.includes("D") ? [pattern, pattern.replace(/(^|\/)\*$/, "$1.*")] : [pattern];
}

/** Parses as Bash does, but for zsh's glob qualifiers, which are left out. */
function parseLine(source: string, { via, progress }: Scope): { script: ParsedScript; text: string } {
  const isZsh = via.at(-1) === "zsh" || Boolean(progress.env.SHELL?.endsWith("zsh"));
  for (let [text, tries] = [source, 0]; ; tries++) {
    spend(progress, 1, text.length);
    const script = parse(text);
    const at = script.errors?.[0]?.pos ?? 0;
    const word = text.slice(Math.max(0, at - 200), at).match(/\S*$/)?.[0] ?? "";
    const found = word && (isZsh || isGlob(word)) && text.slice(at, at + 50).match(qualifier)?.[0];
    if (!found || tries === maxTries) return { script, text };
    text = text.slice(0, at) + text.slice(at + found.length);
  }
}

/**
 * The parts of a text that parse. A script on disk may be in another shell's syntax, or end in data, so it is read on
 * from the line after each error. An error in the line itself is a problem.
 */
export function parsedParts(source: string, scope: Scope): ParsedScript[] {
  const parts: ParsedScript[] = [];
  for (let rest = source; rest; ) {
    const { script, text } = parseLine(rest, scope);
    const [error] = script.errors ?? [];
    if (!error) return [...parts, script];
    // What the parser recovers from a long broken text is slow to follow, and the line is stopped anyway.
    const isShort = text.length <= 2 ** 16;
    if (isShort) parts.push({ ...script, errors: undefined });
    if (!scope.script || !isShort || parts.length > maxTries) {
      const where = text.trim().includes("\n") ? ` in line ${positionAt(text, error.pos).line}` : "";
      scope.progress.problems.push(syntaxProblem(scope, error.message + where));
      break;
    }
    const lineEnd = text.indexOf("\n", Math.max(error.pos, script.commands.at(-1)?.end ?? 0));
    rest = lineEnd < 0 ? "" : text.slice(lineEnd + 1);
  }
  return parts;
}
