// The parts of an env file that may be secret. It is wider than masking, which must spare the same words elsewhere:
// here a short or weak password counts too, and so does a line that is no setting.

import type { Secret } from "../../../lib/secrets/search.ts";
import { passwordsInside, type Setting, secretsOfSetting, settingsIn } from "../../../lib/secrets/settings.ts";
import { isBlank, isPlace, isPlaceholder, kindOfName } from "../../../lib/secrets/values.ts";

/** Under a name that says nothing, letters mixed with digits or signs may be a password. Words and numbers are not. */
const mayBePassword = (value: string): boolean =>
  value.split(/[\s,._/-]+/).some((part) => part.length >= 6 && /[a-z]/i.test(part) && /[\d!@#$%^&*+?]/.test(part));

const weakName =
  /(key|pass(code)?|pwd?|psk|seed|phrase|login|(^|_)(pin|otp|totp|cvv|(access|pin|door|recovery)_?codes?))_?\d*$/i;

function isNamedSecret(name: string): boolean {
  const kind = kindOfName(name);
  return kind === "password" || kind === "token" || (kind !== "public" && weakName.test(name));
}

function mayBeSecret({ name, value }: Setting): boolean {
  if (isBlank(value) || /^(true|false|on|off|yes|no|[01])$/i.test(value)) return false;
  // A password can look like a host's name, or start with a slash.
  if (isNamedSecret(name)) return !(isPlace(value) && /\/.*\/|^[.~]+\/|\.(pem|key|json|p12)$/.test(value));
  return kindOfName(name) !== "public" && !isPlace(value) && mayBePassword(value);
}

/** A placeholder such as `postgres` or `admin123` may be the real password, unless it is committed for all to read. */
const mayBeReal = ({ name, value }: Setting): boolean =>
  /^[a-z]+$/i.test(value) || (isNamedSecret(name) && /[^a-z_ -]/i.test(value) && !/example|placeholder/i.test(value));

const tellsSecret = (comment: string): boolean =>
  /\bpass(word|phrase)? (is|was) \S+\s*$/i.test(comment) ||
  (/pass|pwd|secret|token|key|\b(old|was|previous)\b/i.test(comment) &&
    mayBePassword(comment.replace(/^[#\s]+|\w+:\/\/\S+|\b[A-Z\d_]+\b|\b(base64|sha\d+|oauth2)\b/g, " ")));

export async function placesOfSecrets(text: string, isCommitted: () => Promise<boolean>): Promise<Secret[]> {
  const settings = settingsIn(text);
  const places: Secret[] = [];
  for (const setting of settings) {
    const { name, value, start, end } = setting;
    const isSecret =
      (mayBeSecret(setting) && (!isPlaceholder(value) || (mayBeReal(setting) && !(await isCommitted())))) ||
      secretsOfSetting(setting, true).some((known) => known.name === name);
    if (isSecret) places.push({ name, start, end, known: true });
    for (const inner of passwordsInside(text.slice(start, end)))
      if (!isPlaceholder(inner.value) || (/\d/.test(inner.value) && !(await isCommitted())))
        places.push({ name: "password", start: start + inner.start, end: start + inner.start + inner.value.length });
  }
  const placeOf = ({ 0: { length }, index }: RegExpExecArray): Secret => ({
    name: "line",
    start: index,
    end: index + length,
  });
  const strays = [...text.matchAll(/^[ \t]*[^\s#][^\r\n]*/gm)]
    .map(placeOf)
    .filter((line) => !settings.some(({ start, end }) => start <= line.end && end >= line.start));
  const comments = [...text.matchAll(/(?<!\S)#[^\r\n]*/g)].filter(([comment]) => tellsSecret(comment)).map(placeOf);
  return [...places, ...strays, ...comments];
}
