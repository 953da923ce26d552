// Secrets that are known by their shape, or by the name that they are given to.

import { bytesOf, finderOf, tableOf } from "./bytes.ts";
import type { Secret } from "./search.ts";
import { hasLetterAndDigit, isBlank, isGoPass, isPlace, isPlaceholder, kindOfName, looksRandom } from "./values.ts";

/** Each provider's prefix, and what follows it. */
const providers: [name: string, prefix: string, rest: string][] = [
  ["github-token", "gh[pousr]_", "[A-Za-z0-9]{36,255}"],
  ["github-token", "github_pat_", "\\w{60,255}"],
  ["gitlab-token", "gl(?:pat|dt|rt|ptt|cbt|oas)-", "[\\w-]{20,300}(?:\\.[a-z0-9]{2}\\.[a-z0-9]{9})?"],
  ["aws-key-id", "A[KS]IA", "[A-Z0-9]{16}\\b"],
  ["google-key", "AIza", "[\\w-]{35}(?![\\w-])"],
  ["google-secret", "GOCSPX-", "[\\w-]{28}"],
  ["google-token", "ya29\\.", "[\\w.-]{40,2000}"],
  ["stripe-key", "[sr]k_(?:live|test)_", "[A-Za-z0-9]{16,250}"],
  ["webhook-secret", "whsec_", "[A-Za-z0-9+/]{24,100}"],
  ["anthropic-key", "sk-ant-", "[\\w-]{32,300}"],
  ["api-key", "sk-", "(?:(?:proj|svcacct|admin|or-v1)-[\\w-]{32,300}|[A-Za-z0-9]{32,200})"],
  ["slack-token", "x(?:ox[abeoprs]|app)-", "\\d[A-Za-z0-9-]{18,250}"],
  ["npm-token", "npm_", "[A-Za-z0-9]{36}\\b"],
  ["pypi-token", "pypi-AgE", "[\\w-]{50,1000}"],
  ["rubygems-key", "rubygems_", "[a-f0-9]{48}"],
  ["docker-token", "dckr_[po]at_", "[\\w-]{27,64}"],
  ["huggingface-token", "hf_", "[A-Za-z0-9]{34}\\b"],
  ["groq-key", "gsk_", "[A-Za-z0-9]{52}"],
  ["xai-key", "xai-", "[A-Za-z0-9]{80}"],
  ["sendgrid-key", "SG\\.", "[\\w-]{16,32}\\.[\\w-]{32,64}"],
  ["shopify-token", "shp(?:at|ca|pa|ss)_", "[A-Za-z0-9]{32,64}"],
  ["linear-key", "lin_api_", "\\w{32,128}"],
  ["notion-token", "ntn_", "[A-Za-z0-9]{46}"],
  ["figma-token", "figd_", "[\\w-]{40,200}"],
  ["grafana-token", "gl(?:c|sa)_", "[\\w+/]{32,400}={0,2}"],
  ["1password-token", "ops_ey", "[\\w+/=-]{100,2000}"],
  ["vault-token", "hv[sbr]\\.", "[\\w-]{24,400}"],
  ["vercel-token", "vc[pciark]_", "[A-Za-z0-9]{20,60}"],
  ["databricks-token", "dapi", "[a-f0-9]{32}\\b"],
  ["digitalocean-token", "do[opr]_v1_", "[a-f0-9]{64}"],
  ["doppler-token", "dp\\.(?:st|pt|sa|ct)\\.", "[\\w.-]{40,90}"],
  ["supabase-token", "sb(?:p|_secret)_", "[\\w-]{30,64}"],
  ["sentry-token", "sntry[su]_", "[\\w+/=]{60,400}"],
  ["tailscale-key", "tskey-", "[a-z]{3,10}-[A-Za-z0-9-]{30,100}"],
  ["age-key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58}"],
  // A PEM file in base64, as in a kubeconfig or a Kubernetes secret.
  [
    "private-key",
    "LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJVkFU|FQyBQUklWQVRF|PUEVOU1NIIFBS)",
    "[A-Za-z0-9+/]{80,16000}={0,2}",
  ],
  ["jwt", "eyJ", "[\\w-]{8,2000}\\.eyJ[\\w-]{8,8000}\\.[\\w-]{8,2000}"],
];

const anyProvider = new RegExp(providers.map(([, prefix, rest]) => `${prefix}(${rest})`).join("|"), "g");
/** A token starts a word, unless an escape or a colour code stands before it. */
const insideWord = /(?<!\\|%[\dA-F]|\[[\d;]{0,9})[A-Za-z\d]$/;

const minTokenLength = 20;
const tokenCharacter = tableOf(/[\w.+/=-]/);

const shaped = (name: string, start: number, length: number): Secret => ({
  name,
  start,
  end: start + length,
  doubtful: true,
});

/** Calls `visit` on each word that is long enough for a token. It reads only a few characters of other text. */
function forEachLongWord(bytes: DataView, visit: (start: number, end: number) => void): void {
  for (let start = 0; start + minTokenLength <= bytes.byteLength; ) {
    let at = start + minTokenLength - 1;
    while (at >= start && tokenCharacter[bytes.getUint8(at)]) at--;
    if (at < start) {
      for (at = start + minTokenLength; tokenCharacter[bytes.getUint8(at)]; ) at++;
      visit(start, at);
    }
    start = at + 1;
  }
}

/** Each match of a global pattern. `matchAll` would copy the pattern on every call. */
export function forEachMatch(text: string, pattern: RegExp, visit: (match: RegExpExecArray) => void): void {
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) visit(match);
}

export function matchAt(text: string, sticky: RegExp, at: number): RegExpExecArray | null {
  sticky.lastIndex = at;
  return sticky.exec(text);
}

function tokens(text: string, bytes: DataView, found: Secret[]): void {
  forEachLongWord(bytes, (start, end) =>
    forEachMatch(text.slice(start, end), anyProvider, (match) => {
      const at = start + match.index;
      const group = match.findIndex((part, index) => index > 0 && part !== undefined);
      const rest = match[group] ?? "";
      // Base64 holds any short prefix sooner or later.
      const buried =
        match.index > 40 &&
        /^[A-Za-z\d+/_-]{40}$/.test(text.slice(at - 40, at)) &&
        looksRandom(text.slice(at - 40, at));
      if (buried || insideWord.test(text.slice(Math.max(0, at - 12), at))) anyProvider.lastIndex = match.index + 1;
      else if (
        !/example|x{8}|\*{3}/i.test(rest) &&
        (looksRandom(rest) || (hasLetterAndDigit(rest) && !isPlaceholder(rest)))
      )
        found.push(shaped(providers[group - 1]?.[0] ?? "token", at, match[0].length));
    }),
  );
}

const keyHeader = /-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
const keyFooter = /-----END [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
const maxKeyLength = 16_000;
/** A line's base64 may follow a line number, a file's name, a diff's sign or a quote, and precede the end of a string. */
const keyLine = /(?<![A-Za-z\d+/])[A-Za-z\d+/]{2,}={0,2}(?=(?:\\+[rn])*["'`,; +\\]{0,6}$)/;

/** The base64 of the lines from one end of a private key on, for as long as they can be its lines. */
function keyLines(lines: { line: string; at: number }[], found: Secret[]): void {
  const body: Secret[] = [];
  let others = 0;
  for (const { line, at } of lines) {
    if (line.includes("-----")) break;
    const match = keyLine.exec(line);
    const length = match?.[0].length ?? 0;
    const isLast = body.length > 0 && length < 40;
    if (match && (length >= 20 || isLast) && !/(Proc-Type|DEK-Info|Version|Comment): /.test(line)) {
      body.push(shaped("private-key", at + match.index, length));
      if (isLast) break;
    } else if (body.length || ++others > 5) break;
  }
  if (body.some(({ start, end }) => end - start >= 20)) found.push(...body);
}

function linesBetween(text: string, start: number, end: number): { line: string; at: number }[] {
  const lines: { line: string; at: number }[] = [];
  // In an env file or in JSON, a key's line breaks are written `\n`, and `echo` without quotes makes them spaces.
  const pieces = /(?:(?!\\+[rn]|(?<=[A-Za-z\d+/=]{20}) |-----(?:END|BEGIN) )[^\r\n])+|-----(?:END|BEGIN) /g;
  for (const { 0: line, index } of text.slice(start, end).matchAll(pieces))
    if (!/^[rn\\]$/.test(line)) {
      const escaped = text[start + index - 1] === "\\" ? 1 : 0;
      lines.push({ line: line.slice(escaped), at: start + index + escaped });
    }
  return lines;
}

/** Only the lines' base64 is found, so that line numbers, quotes and indentation stay. A cut may have taken either end. */
function privateKeys(text: string, found: Secret[]): void {
  if (!text.includes("PRIVATE KEY")) return;
  let header = -1;
  forEachMatch(text, keyHeader, ({ 0: { length }, index }) => {
    if (header < 0) header = index;
    const start = index + length;
    const next = text.indexOf("-----", start);
    keyLines(linesBetween(text, start, Math.min(start + maxKeyLength, next < 0 ? text.length : next)), found);
  });
  keyFooter.lastIndex = 0;
  const footer = keyFooter.exec(text)?.index;
  if (footer === undefined || (header >= 0 && header < footer)) return;
  const before = linesBetween(text, Math.max(0, footer - maxKeyLength), footer).filter(({ line }) =>
    keyLine.test(line),
  );
  const first = before.findLastIndex(({ line }, at) => at < before.length - 2 && !/[A-Za-z\d+/]{40}/.test(line));
  keyLines(before.slice(first + 1), found);
}

const urlPassword = /:\/\/([^\s:/?#"'<>]{0,100}):([^\s/"'<>`]{1,300})@([\w.[\]%-]{1,200})/g;
/** Git takes a token in the user's place. Sentry has a key there that is meant to be public. */
const urlToken = /:\/\/([\w-]{20,200})(?::(?:x-oauth-basic)?)?@(?![\w.-]*(?:sentry|ingest))/g;
/** It starts at the dot that all its hosts have, since a pattern with one start is several times as fast. */
const urlSecret =
  /\.(?:com|org)\/(?<=(?:hooks\.slack|discord(?:app)?|api\.telegram).{5})(?:(?:services|workflows|triggers)\/[A-Z\d/]{10,60}\/|api\/webhooks\/\d+\/|bot\d+:)([\w-]{20,100})/g;
/** What only an example has for a password: `proxypass`, or a run along the alphabet or the keyboard. */
const isExample = (value: string): boolean =>
  /^[a-z]*(pass(word|wd)?|secret|pwd)$|abcdef\d*$|^abcdef|^abc123|123abc$|qwerty/.test(value);
const reservedHost = /^(localhost|127\.0\.0\.1|host(name)?|server|proxy)$|(^|\.)(example(\.\w+)?|test|invalid)$/;

function urls(text: string, found: Secret[], anyPassword: boolean): void {
  if (!text.includes("://")) return;
  forEachMatch(text, urlPassword, ({ 1: user = "", 2: password = "", 3: host = "", index }) => {
    const plain = password.replace(/%[\da-f]{2}/gi, "-");
    const real =
      password.length >= 6 &&
      password !== user &&
      !/\$\{|\{\w*\}/.test(password) &&
      !isPlaceholder(password) &&
      !isPlaceholder(plain) &&
      !isExample(plain) &&
      (!reservedHost.test(host) || (plain.length >= 12 && looksRandom(plain)));
    if (anyPassword ? !isBlank(password) : real)
      found.push(shaped("url-password", index + 4 + user.length, password.length));
  });
  forEachMatch(text, urlToken, ({ 1: token = "", index }) => {
    if (looksRandom(token) && !isPlaceholder(token)) found.push(shaped("url-token", index + 3, token.length));
  });
  forEachMatch(text, urlSecret, ({ 0: { length }, 1: secret = "", index }) => {
    if (looksRandom(secret) && !isBlank(secret))
      found.push(shaped("webhook-url", index + length - secret.length, secret.length));
  });
}

/** A password in the arguments of curl or mysql, or in a data source name of Go's. Each is tried where its word stands. */
const loginPatterns: [word: string, sticky: RegExp][] = [
  ["-u", /(?:(?<= )-u|(?<= -)-user) ["']?[\w.@-]{1,60}:([^\s"']{12,200})/dy],
  ["mysql", /mysql\w{0,8} [^\n]{0,200}? -p([^\s"']{12,200})/dy],
  ["@tcp(", /(?<=:([^\s:"']{12,200}))/dy],
];

function logins(text: string, found: Secret[]): void {
  for (const [word, pattern] of loginPatterns)
    for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
      const [start, end] = matchAt(text, pattern, at)?.indices?.[1] ?? [0, 0];
      const password = text.slice(start, end);
      if (password && looksRandom(password) && !isPlaceholder(password))
        found.push(shaped("password", start, end - start));
    }
}

/** How far a finding must be beyond doubt: to change what the model reads, to refuse a note, or to hide it in a log. */
export type Certainty = "sure" | "likely" | "possible";

const secretWords = ["pass", "pwd", "secret", "token", "key", "auth", "credential", "bearer", "cookie"];
const secretWord = new RegExp(secretWords.join("|"), "iy");
const placesOfSecretWords = finderOf(secretWords);
const colour = String.raw`(?:\x1b\[[\d;]{0,20}m){0,3}`;
const sign = String.raw`[ \t]{0,20}(?::=|=>|=|:)${colour}[ \t]{0,20}(?:[|>][+-]?\r?\n[ \t]{1,40})?`;
const valueField = String.raw`(?:\\?",|\r?\n)\s{0,40}\\?"?value\\?"?: ?| value=`;
const gap = String.raw` is | {1,40}(?:[|│] {1,40})?|\t|,\s{0,40}(?=\\?["'](?!value))`;
const endOfName = new RegExp(
  String.raw`([\w-]{0,30})(?:\\?["'\x60]\]?)?${colour}(?:${sign}|(>)|${valueField}|(${gap}))${colour}(?:(?:Bearer|Basic|[Tt]oken) )?(?:[bru]?(\\?["'\x60]))?`,
  "y",
);
const quotedValue = /[^\s"'`\\]{8,4000}(?=\\?["'`])/y;
const bareValue = /[\w+/=~.!@#$%^*-]{8,4000}(?![\w(/[-])/y;
const nameCharacter = /[\w-]/;
const digest = /^(sha\d+|md5)[-:]|^\$(2[aby]|argon2\w*|[156y])\$/;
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
  if (gap === " is ") return certainty !== "sure" && /^password$/i.test(name);
  if (/^--|^bearer$/i.test(name)) return true;
  const isName = /^(password|[A-Z\d]+_[A-Z\d_]+)$/.test(name) && kindOfName(name) !== "key";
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
  const name = text.slice(start, wordEnd + rest.length);
  if (tag && text[start - 1] !== "<") return undefined;
  if (spaced && !isGivenWithoutSign(name, spaced, value, certainty)) return undefined;
  if (!isAssignedSecret(name, value, Boolean(quote), certainty)) return undefined;
  return { ...shaped(name.replace(/^-+/, ""), at, value.length), byName: true };
}

const cookieList = /\\?["']?(?:[:=,]| =>| )[ [\r\n]{0,20}\\?["']?(?=[\w.-]{1,80}=)/iy;
const cookie = /([\w.-]{1,80})=(?:\\?")?([^\s;"'\\,]{0,4000})(?:\\?")?(?:; ?)?/dy;
/** A cookie's attributes, and the cookies of trackers and load balancers. */
const noSession = /^(path|domain|expires|_ga\w*|_gid|_fb[pc]|__utm\w|__cf\w+|_cfuvid|AWS[AE]LB\w*|NID)$/i;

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

function assignments(text: string, bytes: DataView, found: Secret[], certainty: Certainty): void {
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

/** Providers' tokens, private keys, passwords in URLs, and values that are given to a secret's name. */
export function secretsByFormat(text: string, certainty: Certainty = "sure"): Secret[] {
  const found: Secret[] = [];
  const bytes = bytesOf(text);
  tokens(text, bytes, found);
  privateKeys(text, found);
  urls(text, found, certainty === "possible");
  logins(text, found);
  assignments(text, bytes, found, certainty);
  return found;
}
