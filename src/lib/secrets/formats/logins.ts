// Passwords and tokens in URLs, and in the arguments of a few programs.

import type { Secret } from "../search.ts";
import { isBlank, isExample, isPlaceholder, looksRandom } from "../values.ts";
import { forEachMatch, matchAt, shaped } from "./finding.ts";

const urlPassword = /:\/\/([^\s:/?#"'<>]{0,100}):([^\s/"'<>`]{1,300})@([\w.[\]%-]{1,200})/g;
/** Git takes a token in the user's place. Sentry has a key there that is meant to be public. */
const urlToken = /:\/\/([\w-]{20,200})(?::(?:x-oauth-basic)?)?@(?![\w.-]*(?:sentry|ingest))/g;
/** It starts at the dot that all its hosts have, since a pattern with one start is several times as fast. */
const urlSecret =
  /\.(?:com|org)\/(?<=(?:hooks\.slack|discord(?:app)?|api\.telegram).{5})(?:(?:services|workflows|triggers)\/[A-Z\d/]{10,60}\/|api\/webhooks\/\d+\/|bot\d+:)([\w-]{20,100})/g;
const reservedHost = /^(localhost|127\.0\.0\.1|host(name)?|server|proxy)$|(^|\.)(example(\.\w+)?|test|invalid)$/;

export function urls(text: string, found: Secret[], anyPassword: boolean): void {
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

/**
 * A password in the arguments of a few programs, or in a data source name of Go's. Each is tried where its word
 * stands, which is quick to find if it starts with a sign.
 */
const loginPatterns: [word: string, sticky: RegExp][] = [
  ["-u", /(?:(?<= )-u|(?<= -)-user) ["']?[\w.@-]{1,60}:([^\s"']{12,200})/dy],
  ["-p", /(?<=mysql\w{0,8} (?:[^\n]{0,200} )?)-p([^\s"']{12,200})/dy],
  ["-p", /(?<=(?:sshpass| login(?: [^\n;&|]{0,200})?) )-p ?["']?([^\s"']{12,200})/dy],
  ["-a", /(?<=redis-cli[^\n;&|]{0,200} )-a ["']?([^\s"']{12,200})/dy],
  ["@tcp(", /(?<=:([^\s:"']{12,200}))/dy],
];

export function logins(text: string, found: Secret[]): void {
  for (const [word, pattern] of loginPatterns)
    for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
      const [start, end] = matchAt(text, pattern, at)?.indices?.[1] ?? [0, 0];
      const password = text.slice(start, end);
      if (password && looksRandom(password) && !isPlaceholder(password))
        found.push(shaped("password", start, end - start));
    }
}
