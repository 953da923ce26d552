// Places where a secret stands, whatever it looks like. Too loose for what the model reads, and right for a log.

import { programsWithSecrets, secretArguments } from "./arguments.ts";
import { forEachMatch } from "./formats/finding.ts";
import type { Secret } from "./search.ts";
import { isBlank, isGoPass, kindOfName } from "./values.ts";

const word = String.raw`(?:"(?:\\[^]|[^"\\]){0,2000}"|'[^']{0,2000}'|\\[^\r\n]|[^\s;&|()<>"'\x60\\])+`;
const nextWord = new RegExp(String.raw`(?:^|(?:[ \t]|\\\r?\n)+)(${word})`, "y");
const programNames = programsWithSecrets.join("|");
const commandStart = new RegExp(
  String.raw`(?<![\w.-])(?:(${programNames})(?:\.exe)?"?(?=[ \t\\])|(?=["']?--[a-z]))`,
  "g",
);
const maxWords = 60;

const possible = (start: number, end: number): Secret => ({ name: "password", start, end });

/** Reads the words of each command that a text holds or quotes. */
function inCommands(text: string, found: Secret[]): void {
  let read = 0;
  forEachMatch(text, commandStart, ({ 0: { length }, 1: program = "", index }) => {
    commandStart.lastIndex = index + Math.max(length, 1);
    if (!program && index < read) return;
    const words: { text: string; end: number }[] = [];
    nextWord.lastIndex = program ? index + length : Math.max(0, index - 1);
    for (let match = nextWord.exec(text); match && words.length < maxWords; match = nextWord.exec(text))
      words.push({ text: match[1] ?? "", end: nextWord.lastIndex });
    read = words.at(-1)?.end ?? read;
    const quotes = words.map((each) => Number(/^(["']).*\1$/s.test(each.text)));
    const args = words.map((each, at) => (quotes[at] ? each.text.slice(1, -1) : each.text));
    for (const [at, offset] of secretArguments(program, args)) {
      const end = (words[at]?.end ?? 0) - (quotes[at] ?? 0);
      found.push(possible(end - (args[at]?.length ?? 0) + offset, end));
    }
  });
}

/** Blanks out what parts the words of a command that is written as JSON. Every character keeps its place. */
const listsAsWords = (text: string): string =>
  text.replace(/(?:(?<="),\s{0,40}(?:"args": ?\[\s{0,40})?|\[\s{0,40})(?="(?!args"))/g, (between) =>
    " ".repeat(between.length),
  );

const named =
  /(?<![\w-])([\w-]{0,60}(?:pass|pwd|pw|secret|token|key|auth|credential|cookie|otp|salt)[\w-]{0,30})(?:\\?["'])?(=| = |: ?|(?:\\?",|\n)\s{0,40}\\?"?value\\?"?: ?)/gi;
const value = /\\"(?:(?!\\")[^\n]){1,2000}\\"|"(?:\\.|[^"\\\n]){1,2000}"|'[^'\n]{1,2000}'|(?:\\.|[^\s"'`&;|,)\\])+/y;
const headerValue = /(?:(?:bearer|basic|token|digest) )?([^\r\n"'`\\]+)/iy;

const elsewhere = [
  /\bbearer ([\w.~+/=-]{8,})/dgi,
  /\b(?:identified (?:with \w+ )?by|password) '([^'\n]{1,200})'/dgi,
  /\b(?:echo|printf) (?:-n |['"]%s(?:\\n)?['"] )?("[^"\n]{1,500}"|'[^'\n]{1,500}'|[^\s|]{1,500}) ?\|[^|;\n]{0,200}(?:-stdin|--with-token|sudo -S|chpasswd|secret (?:set|put))/dg,
  /\bsudo -S [^|;\n]{0,200}<<< ?("[^"\n]{1,500}"|'[^'\n]{1,500}'|[^\s;|&]{1,500})/dg,
  /\b(?:sqlplus|rman|expdp|impdp) (?:-\w+ |target ){0,3}["']?\w+\/([^\s@"']{1,200})/dg,
  /\b(?:ConvertTo-SecureString (?:-String )?|db\.auth\([^,()]{1,100}, ?)\\?["']([^"'\\\n]{1,200})/dgi,
  /[?&](?:sig|signature|x-amz-signature|key|code)=([\w%+/=.~-]{16,})/dgi,
  // A line of a private key, which a cut has parted from its header.
  /^(?=[ \t]{0,40}\S{64,78}$)(?=.*[a-z])(?=.*[A-Z])(?=.*\d)([ \t]*[A-Za-z\d+/]{64,76}={0,2})$/dgm,
];

function afterNames(text: string, found: Secret[]): void {
  forEachMatch(text, named, ({ 0: { length }, 1: name = "", 2: sign = "", index }) => {
    const kind = /^otp$/i.test(name) ? "token" : kindOfName(name);
    if (!kind || kind === "public" || isGoPass(text, index)) return;
    const isHeader =
      /(cookie|authorization)$/i.test(name) && sign[0] === ":" && !/["'\\]/.test(text.charAt(index + length));
    const pattern = isHeader ? headerValue : value;
    pattern.lastIndex = index + length;
    const match = pattern.exec(text);
    const given = match?.[1] ?? match?.[0];
    if (!given || /^[[{]/.test(given)) return;
    // `Unexpected token: }` and `pass: 12` are what compilers and test runners print.
    const prose =
      sign[0] === ":" &&
      !isHeader &&
      (/^pass$/i.test(name) || kind !== "password") &&
      !/^["'\\]|\d\D|\D\d|.{16}/.test(given);
    if (prose || (kind === "key" && given.length < 8) || /^(true|false|null|undefined)$/.test(given)) return;
    found.push(possible(pattern.lastIndex - given.length, pattern.lastIndex));
    named.lastIndex = pattern.lastIndex;
  });
}

const escaped = (text: string): string => text.replace(/[^\w]/g, "\\$&");
const maxFollowed = 20;

/** Options of programs, names of secrets and headers. What is found is also hidden wherever else the text has it. */
export function secretsByPlace(text: string): Secret[] {
  const placed: Secret[] = [];
  inCommands(listsAsWords(text), placed);
  afterNames(text, placed);
  for (const pattern of elsewhere)
    forEachMatch(text, pattern, ({ indices }) => placed.push(possible(...(indices?.[1] ?? [0, 0]))));

  const givenAt = ({ start, end }: Secret): string => text.slice(start, end).replace(/^\\?(["'])(.*?)\\?\1$/s, "$2");
  const found = placed.filter((secret) => !/^\$\{?\w+\}?$|^\*{3}$|^\[masked:[^\]]*\]$/.test(givenAt(secret)));
  for (const given of [...new Set(placed.map(givenAt))].slice(0, maxFollowed)) {
    const variable = given.match(/^\$\{?(\w+)\}?$/)?.[1];
    if (!variable && (given.length < 8 || given.length > 500 || isBlank(given))) continue;
    const again = new RegExp(
      variable ? `(?<=\\b${variable}=)(?!["']?\\$)${word}` : `(?<![\\w.])${escaped(given)}(?![\\w.])`,
      "g",
    );
    forEachMatch(text, again, ({ 0: { length }, index }) => found.push(possible(index, index + length)));
  }
  return found;
}
