import { lazy } from "../memo.ts";
import type { Secret } from "./known.ts";

const known = lazy(() => import("./known.ts"));

/** Every format that secretlint knows has a long token, a password in a URL, or a key's header. */
const worthScanning = /[\w+/=-]{20}|:\/\/[^\s/]{1,300}@|eyJ|PRIVATE KEY|password=/i;

const moreFormats = {
  aws: /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/g,
  jwt: /(?<![\w-])eyJ[\w-]{8,2000}\.eyJ[\w-]{8,8000}\.[\w-]{8,}/g,
  stripe: /\b[sr]k_live_\w{16,}/g,
  google: /\bAIza[\w-]{35}(?![\w-])/g,
  github: /\b(?:gh[pousr]_[A-Za-z\d]{36}|github_pat_\w{60,})/g,
  "api key": /(?<![\w-])sk-(?:ant-|proj-|(?=[\w-]{0,200}\d)(?=[\w-]{0,200}[A-Z]))[\w-]{32,}/g,
  privatekey: /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\s|\\n)+[A-Za-z\d+/]{20}[\w+/=\s\\]*/g,
};

const assignment =
  /(?:(?:password|passwd|passphrase|secret|token|(?:api|access|secret|private)[ _-]?key)["']? ?[=:] ?|password is |bearer )["'`]?([\w+=!@#%^&*~-][\w+/=!@#%^&*~$-]{7,499})(?![\w(/-]|\.\w)|:\/\/[^\s:/@]{0,100}:([^\s@/$<{]{8,200})@/dgi;
const placeholder = /example|placeholder|changeme|your|xxxx|dummy|\*\*\*/i;
const localService = /^\S{0,300}@(localhost|127\.0\.0\.1)\b/;

/**
 * Credentials that are certain enough to refuse a text for: those of a known format, and a value of letters and digits,
 * at least `minLength` long, that is given to a name such as `password`. In the order of the text.
 */
export async function findSecrets(text: string, minLength = 8): Promise<Secret[]> {
  const assigned = [...text.matchAll(assignment)].flatMap(({ indices }) => {
    const [start = 0, end = 0] = indices?.[1] ?? indices?.[2] ?? [];
    const value = text.slice(start, end);
    const real = value.length >= minLength && /\d/.test(value) && /[a-z]/i.test(value) && !placeholder.test(value);
    return real ? { kind: "password", start, end } : [];
  });
  if (!worthScanning.test(text)) return assigned;
  const formatted = Object.entries(moreFormats).flatMap(([kind, format]) =>
    [...text.matchAll(format)].map(({ 0: found, index }) => ({ kind, start: index, end: index + found.length })),
  );
  const scanned = await (await known()).knownSecrets(text);
  return [
    ...scanned.filter(({ start }) => !localService.test(text.slice(start, start + 400))),
    ...formatted,
    ...assigned,
  ].sort((a, b) => a.start - b.start);
}

const value = String.raw`"[^"\n]{1,500}"|'[^'\n]{1,500}'|[^\s"'&;|,)]+`;
const name = "(?:password|passwd|pwd|secret|token|api[_-]?key|access[_-]?key|private[_-]?key|credentials?|otp)";

/** Places where a secret usually stands, whatever it looks like. Too loose to refuse for, right to hide. */
const likelyPlaces = [
  new RegExp(String.raw`${name}[\w-]{0,30}["']?(?:=| = |: ?)(${value})`, "dgi"),
  new RegExp(String.raw`--[\w-]{0,30}${name} (?!-)(${value})`, "dgi"),
  /\b(?:bearer|authorization: ?(?:basic|token)) ([\w.~+/=-]{8,})/dgi,
  /:\/\/[^\s:/@]{0,100}:([^\s@/]{1,500})@/dg,
  /\bcurl\b[^\n]{0,500}? (?:-u ?|--user[ =])["']?[^\s:]{1,100}:([^\s"']+)/dg,
  /\b(?:mysql\w*|mariadb)\b[^\n]{0,500}? -p(\S+)/dg,
  // A line of a private key, which a cut has parted from its header.
  /^(?=[ \t]{0,40}\S{64,78}$)(?=.*[a-z])(?=.*[A-Z])(?=.*\d)([ \t]*[A-Za-z\d+/]{64,76}={0,2})$/dgm,
];

/** The text with each credential replaced by `***`. */
export async function maskSecrets(text: string): Promise<string> {
  if (!text) return text;
  const likely = likelyPlaces.flatMap((place) =>
    [...text.matchAll(place)].map((match) => match.indices?.[1] ?? [0, 0]),
  );
  return hide(text, [...likely.map(([start = 0, end = 0]) => ({ start, end })), ...(await findSecrets(text))]);
}

/** The text with `***` in these places, which may overlap. */
export function hide(text: string, places: readonly Omit<Secret, "kind">[]): string {
  let masked = "";
  let done = 0;
  for (const { start, end } of places.toSorted((a, b) => a.start - b.start)) {
    if (start >= done) masked += `${text.slice(done, start)}***`;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}
