// The secret values of variables, env files and credential stores.

import { attempt } from "../errors.ts";
import { isRecord } from "../text/text.ts";
import { secretsByFormat } from "./formats/index.ts";
import { minValueLength } from "./needles.ts";
import type { KnownValue } from "./search.ts";
import { hasLetterAndDigit, isPlace, isPlaceholder, kindOfName, looksRandom } from "./values.ts";

export interface Setting {
  name: string;
  value: string;
}

/** A setting of a file, with the place of its value as it is written, quotes included. */
export interface WrittenSetting extends Setting {
  start: number;
  end: number;
}

const maxValueLength = 2 ** 14;

const line =
  /^[ \t]*(?:[#;-][ \t]*)?(?:(?:export|set|declare -x)[ \t]+)?["']?([^\s="']{1,200}?)["']?(?:[ \t]*=[ \t]*|:[ \t]+)("(?:\\[\s\S]|[^"\\]){0,20000}"(?!\w)|'[^']{0,20000}'(?!\w)|`[^`]{0,20000}`|[^\r\n]*)/gm;

/** The `name=value` and `name: value` lines of an env, INI, TOML or YAML file, those in comments included. */
export function settingsIn(text: string): WrittenSetting[] {
  return [...text.matchAll(line)].map(({ 0: { length }, 1: name = "", 2: rest = "", index }) => {
    const quoted = /^(["'`]).*\1$/s.test(rest);
    const written = quoted ? rest : rest.replace(/(^|[ \t])#.*/, "").trimEnd();
    const inner = quoted ? written.slice(1, -1) : written;
    const value =
      quoted && rest[0] === '"' ? inner.replace(/\\([n"\\$])/g, (_, next) => (next === "n" ? "\n" : next)) : inner;
    const start = index + length - rest.length;
    return { name, value, start, end: start + written.length };
  });
}

function settingsOfJson(value: unknown, name = ""): Setting[] {
  if (typeof value === "string") return [{ name, value }];
  if (Array.isArray(value)) return value.flatMap((item) => settingsOfJson(item, name));
  return isRecord(value) ? Object.entries(value).flatMap(([key, item]) => settingsOfJson(item, key)) : [];
}

const jsonIn = (text: string): Setting[] | undefined =>
  /^\s*[{[]/.test(text) ? attempt(() => settingsOfJson(JSON.parse(text))) : undefined;

/** The first line of every key that OpenSSH writes without a passphrase. */
const sharedKeyLine = /^b3BlbnNzaC1rZXktdjE/;

/** The plainer a name says that it holds a secret, the less the value has to look like one. */
function fitsName({ name, value }: Setting, anyName: boolean): boolean {
  const kind = name === "key" ? "key" : kindOfName(name);
  if (kind === "password") return value.length >= 8 || hasLetterAndDigit(value);
  if (kind === "token") return value.length >= 8;
  if (kind === "public" || !(kind || anyName) || !/^\S{8,}$/.test(value)) return false;
  if (/key$/i.test(name) && (looksRandom(value) || (value.length >= 16 && hasLetterAndDigit(value)))) return true;
  return value.split(/[-_.:,]/).some((part) => part.length >= 12 && looksRandom(part));
}

/** Where a URL, a DSN, a connection string or a list of options has its password. */
const innerPassword = [
  /^["']?(?:[\w+:.-]+:\/\/)[^\s:/@]*:(?!\d+\/)(\S+)@[\w[/]/dg,
  /^["']?[\w.-]+:([^\s/]\S*)@(?:tcp\(|unix\(|[\w.-]*[:/])/dg,
  /^["']?(?:jdbc:oracle:\w+:)?\w+\/([^\s/]+)@(?:\/\/)?[\w.-]+[:/]/dg,
  /(?:pass(?:word|wd)?|pwd|secret|token|(?:api|access|account)[_-]?key)\\?["']?(?: ?= ?|": ?)\\?["'{]?([^\s;&,"'}\\]+)/dgi,
];

export const passwordsInside = (value: string): { value: string; start: number }[] =>
  innerPassword.flatMap((pattern) =>
    [...value.slice(0, 2000).matchAll(pattern)].map(({ 1: inner = "", indices }) => ({
      value: inner,
      start: indices?.[1]?.[0] ?? 0,
    })),
  );

/** `anyName` also takes a random value under a name that says nothing, as in a file that is there to hold secrets. */
export function secretsOfSetting({ name, value }: Setting, anyName: boolean): KnownValue[] {
  if (value.length < minValueLength || value.length > maxValueLength) return [];
  const inner = jsonIn(value);
  if (inner) return inner.flatMap((each) => secretsOfSetting(each, false)).map((each) => ({ ...each, name }));
  const kind = kindOfName(name);
  if (kind === "public" && /public|publishable|anon/i.test(name)) return [];
  const parts = secretsByFormat(value, "likely").map((part) => ({
    value: value.slice(part.start, part.end),
    name: part.name === "url-password" ? `${name}.password` : name,
    onlyWhole: part.name === "private-key",
  }));
  for (const { value: inner } of passwordsInside(value))
    if (
      inner.length >= minValueLength &&
      fitsName({ name: "password", value: inner }, false) &&
      !isPlaceholder(inner) &&
      !isPlace(inner) &&
      !value.includes(`${inner}:${inner}@`)
    )
      parts.push({ name: `${name}.password`, value: inner, onlyWhole: false });
  // Some services take their key as a part of the URL.
  const inUrl =
    anyName && isPlace(value)
      ? (value
          .match(/^\w+:\/\/(?:([\w-]+)@)?[^/]+(.*)/)
          ?.slice(1)
          .join("/")
          .match(/[\w-]{20,}/g) ?? [])
      : [];
  for (const part of inUrl)
    if (looksRandom(part) && !/^[\da-f]{40}$|^[\da-f]{8}-/.test(part))
      parts.push({ name: `${name}.password`, value: part, onlyWhole: false });
  const whole =
    !isPlace(value) && !value.includes("-----") && fitsName({ name, value }, anyName) && !isPlaceholder(value);
  // A login is kept as base64 of `user:password`, and a header's value starts with its scheme.
  const login =
    whole &&
    /auth$/i.test(name) &&
    Buffer.from(value, "base64")
      .toString()
      .match(/^[!-9;-~]+:([ -~]{8,})$/)?.[1];
  const bare = value.replace(/^(Bearer|Basic|token) /i, "");
  const found: KnownValue[] = [
    ...(whole ? [{ name, value: bare }] : []),
    ...(login ? [{ name, value: login }] : []),
    ...parts,
  ];
  return found.filter((each) => !sharedKeyLine.test(each.value)).flatMap(withOtherForms);
}

/** A URL's password as programs decode it, and a JWT's signature, which is the part that no other JWT has. */
function withOtherForms(known: KnownValue): KnownValue[] {
  const signature = known.value.match(/^eyJ[\w-]+\.[\w-]+\.([\w-]{20,})$/)?.[1];
  if (signature)
    return [
      { ...known, onlyWhole: true },
      { ...known, value: signature },
    ];
  const decoded = known.name.endsWith(".password") && attempt(() => decodeURIComponent(known.value));
  return decoded && decoded !== known.value ? [known, { ...known, value: decoded }] : [known];
}

/** A password that is also the user's, the database's or the project's name is all over the code, and hides nothing. */
function secretsOfSettings(settings: readonly Setting[], anyName: boolean): KnownValue[] {
  const open = new Set(
    settings.filter(({ name }) => /(user(name)?|name|db|database|host)$/i.test(name)).map(({ value }) => value),
  );
  return settings
    .flatMap((setting) => secretsOfSetting(setting, anyName))
    .filter(({ value }) => !open.has(value) || looksRandom(value));
}

/** The agent's shell reads a profile, so it has variables that a host which was started earlier, or from a desktop, lacks. */
export const secretsOfProfile = (text: string): KnownValue[] =>
  secretsOfSettings(settingsIn((text.match(/^[ \t]*export [A-Z\d_]+=[^$`\r\n]+$/gm) ?? []).join("\n")), false);

/** Stores that are no list of settings: netrc, pgpass, Maven's and NuGet's XML, and a token on a line of its own. */
const otherShapes = [
  /(?:^|\s)password[ \t]+"?([^\s"=]\S*?)"?(?=\s|$)/g,
  /^(?:[^\s:#]*:){4}(\S+)/gm,
  /<(?:password|passphrase)>([^<]+)</g,
  /key="\w*password" value="([^"]+)"/gi,
];

/** The secrets in a file that holds credentials. Those without a name of their own have an empty one. */
export function secretsOfFile(text: string, anyName: boolean): KnownValue[] {
  const json = jsonIn(text);
  if (json) return secretsOfSettings(json, anyName);
  const unnamed = otherShapes.flatMap((shape) => [...text.matchAll(shape)].map(([, value = ""]) => value));
  const lone = text.includes("-----")
    ? []
    : (text.match(/^[\w+/.~-]{12,}={0,2}(?=[ \t]*$)/gm) ?? []).filter(looksRandom);
  const shaped = secretsByFormat(text).map(({ name, start, end }) => ({
    name: "",
    value: text.slice(start, end),
    onlyWhole: name === "private-key",
  }));
  return [
    ...secretsOfSettings(settingsIn(text), anyName),
    ...[...unnamed, ...lone]
      .flatMap((value) => secretsOfSetting({ name: "password", value }, false))
      .map((known) => ({ ...known, name: "" })),
    ...shaped.filter(({ value }) => value.length >= 8 && !sharedKeyLine.test(value)).flatMap(withOtherForms),
  ];
}
