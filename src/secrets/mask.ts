import { lazy } from "../system/memo.ts";
import type { Secret } from "./known.ts";

const known = lazy(() => import("./known.ts"));

/** Credentials that are certain enough to refuse a text for. */
export const findSecrets = async (text: string): Promise<Secret[]> => (await known()).knownSecrets(text);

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
];

/** The text with each credential replaced by `***`. */
export async function maskSecrets(text: string): Promise<string> {
  if (!text) return text;
  const likely = likelyPlaces.flatMap((place) =>
    [...text.matchAll(place)].map((match) => match.indices?.[1] ?? [0, 0]),
  );
  const certain = (await findSecrets(text)).map(({ start, end }) => [start, end]);
  let masked = "";
  let done = 0;
  for (const [start = 0, end = 0] of [...likely, ...certain].sort(([a = 0], [b = 0]) => a - b)) {
    if (start >= done) masked += `${text.slice(done, start)}***`;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}
