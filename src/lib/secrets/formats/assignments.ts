// Values that only the name that they are given to shows to be secret.

import { finderOf } from "../bytes.ts";
import type { Secret } from "../search.ts";
import { hasLetterAndDigit, isExample, isGoPass, isPlace, isPlaceholder, kindOfName, looksRandom } from "../values.ts";
import { type Certainty, matchAt, shaped } from "./finding.ts";

const secretWords = ["pass", "pwd", "secret", "token", "key", "auth", "credential", "bearer", "cookie"];
const secretWord = new RegExp(secretWords.join("|"), "iy");
const placesOfSecretWords = finderOf(secretWords);
const colour = String.raw`(?:\x1b\[[\d;]{0,20}m){0,3}`;
const sign = String.raw`[ \t]{0,20}(?::=|=>|=|:)${colour}[ \t]{0,20}(?:[|>][+-]?\r?\n[ \t]{1,40})?`;
/** A declaration's type, or the operator before a variable's default. Both are in code, so a quoted value follows. */
const inCode = String.raw`(?:(?:: ?[\w&'<>?.| ]{1,30}| string) =|\)? (?:\|\||\?[?:]|or)) (?=["'\x60])`;
const valueField = String.raw`(?:\\?",|\r?\n)\s{0,40}\\?"?value\\?"?: ?| value=|</key>\s{0,40}<string>`;
const gap = String.raw` is | {1,40}(?:[|│] {1,40})?|\t|,\s{0,40}(?=\\?["'](?!value))`;
const endOfName = new RegExp(
  String.raw`([\w-]{0,30})(?:\\?["'\x60]\]?)?${colour}(?:${inCode}|${sign}|(>)|${valueField}|(${gap}))${colour}(?:(?:[Bb]earer|[Bb]asic|[Tt]oken) )?(?:[bru]?(\\?["'\x60]))?`,
  "y",
);
const quotedValue = /[^\s"'`\\]{8,4000}(?=\\?["'`])/y;
const bareValue = /[\w+/=~.!@#$%^*-]{8,4000}(?![\w(/[-])/y;
const nameCharacter = /[\w-]/;
const ownerBefore = /\b(?:api|secret|access|private|master|licen[cs]e|encryption) $/i;
/** A hash, or an address on a blockchain, where a token is a currency. */
const digest = /^(sha\d+|md5)[-:]|^\$(2[aby]|argon2\w*|[156y])\$|^0x[\da-fA-F]{40}$/;
/** A word in a file of translations, whose language may look random, or a name in a Python module. */
const wordOrModule = /^\p{Lu}[\p{Ll}\p{M}-]+[:.!?]?$|^[a-z_]*\.[a-z_.]+:[A-Za-z_]+$/u;

function isAssignedSecret(name: string, value: string, quoted: boolean, certainty: Certainty): boolean {
  const kind = /^bearer$/i.test(name) ? "token" : kindOfName(name);
  const variable = /^[A-Z][A-Z\d_]+$/.test(name);
  if (!kind || kind === "public" || (kind === "key" && !variable)) return false;
  if (digest.test(value) || isPlace(value) || isPlaceholder(value)) return false;
  if (certainty === "sure" && (isExample(value) || wordOrModule.test(value))) return false;
  // In code, a word without quotes is a name.
  if (!quoted && /^[a-z_$]+(\.[\w$]+)+$|^[$@!*-]*[a-z_]+(?:[A-Z][a-z]+)*$/.test(value) && !variable) return false;
  if (value.length >= (kind === "password" ? 10 : 16) && looksRandom(value)) return true;
  return (
    kind !== "key" &&
    hasLetterAndDigit(value) &&
    (certainty !== "sure" || (kind === "password" && variable && !/[A-Z]_[A-Z]|\.[a-z]/.test(value)))
  );
}

/** Prose and code put all sorts of words after a secret's name, so a table's or an argument's value must be plainly random. */
function isGivenWithoutSign(name: string, gap: string, value: string, certainty: Certainty): boolean {
  if (gap === " is " && certainty !== "sure" && /^password$/i.test(name)) return true;
  if (/^--|^bearer$/i.test(name)) return true;
  const names = /^(,| is )/.test(gap) ? /^password$|\w[-_]\w|[a-z][A-Z]/ : /^(password|[A-Z\d]+_[A-Z\d_]+)$/;
  const isName = names.test(name) && kindOfName(name) !== "key";
  if (certainty !== "sure" && gap.startsWith(",") && /^[A-Z\d]+_[A-Z\d_]+$/.test(name)) return isName;
  return isName && /^(?=.*[a-z])[^_.]{16,}$/.test(value) && hasLetterAndDigit(value) && looksRandom(value);
}

/** `NAME=value`, `"name": "value"`, `--name value`, `<name>value`, a header, or a list's `name:` and `value:`. */
function assignedAt(text: string, index: number, wordEnd: number, certainty: Certainty): Secret | undefined {
  const [, rest, tag, spaced, quote] = matchAt(text, endOfName, wordEnd) ?? [];
  if (rest === undefined) return undefined;
  const at = endOfName.lastIndex;
  const value = matchAt(text, quote ? quotedValue : bareValue, at)?.[0].replace(/\.$/, "");
  if (!value || isGoPass(text, index)) return undefined;
  let start = index;
  while (start > index - 60 && nameCharacter.test(text.charAt(start - 1))) start--;
  if (text[start - 1] === "\\" && start < index) start++;
  if (text[start - 2] === "\x1b") start += text.slice(start, index).indexOf("m") + 1;
  const before = text.slice(Math.max(0, start - 12), start);
  const own = text.slice(start, wordEnd + rest.length);
  const name = /^key$/i.test(own) ? (before.match(ownerBefore)?.[0].replace(" ", "-") ?? "") + own : own;
  if (tag && !/(<|name=")$/.test(before)) return undefined;
  if (spaced && !isGivenWithoutSign(name, spaced, value, certainty)) return undefined;
  if (!isAssignedSecret(name, value, Boolean(quote), certainty)) return undefined;
  return { ...shaped(name.replace(/^-+/, ""), at, value.length), byName: true };
}

const cookieList = /\\?["']?(?:[:=,]| =>| )[ [\r\n]{0,20}\\?["']?(?=[\w.-]{1,80}=)/iy;
const cookie = /([\w.-]{1,80})=(?:\\?")?([^\s;"'\\,]{0,4000})(?:\\?")?(?:; ?)?/dy;
/** A cookie's attributes, and the cookies of forms, trackers and load balancers. */
const noSession =
  /^(path|domain|expires|_ga\w*|_gid|_fb[pc]|__utm\w|__cf\w+|_cfuvid|AWS[AE]LB\w*|NID|[cx]srf[-_]?token)$/i;

/** The plainly random cookies of the `Cookie` or `Set-Cookie` header whose name ends at `from`. */
function cookiesAt(text: string, from: number): Secret[] {
  const found: Secret[] = [];
  if (!matchAt(text, cookieList, from)) return found;
  for (let match = matchAt(text, cookie, cookieList.lastIndex); match; match = cookie.exec(text)) {
    const [, name = "", value = ""] = match;
    if (value.length >= 16 && !noSession.test(name) && looksRandom(value) && !isPlaceholder(value))
      found.push({ ...shaped(`cookie.${name}`, match.indices?.[2]?.[0] ?? 0, value.length), byName: true });
  }
  return found;
}

export function assignments(text: string, bytes: DataView, found: Secret[], certainty: Certainty): void {
  let done = 0;
  for (const index of placesOfSecretWords(bytes)) {
    const word = index >= done && matchAt(text, secretWord, index)?.[0];
    if (!word) continue;
    const end = index + word.length;
    const given = /^cookie/i.test(word) ? cookiesAt(text, end) : [assignedAt(text, index, end, certainty)];
    for (const secret of given) {
      if (!secret) continue;
      found.push(secret);
      done = secret.end;
    }
  }
}
