// The one way to find and mask secrets. Every hook's process loads this file, so the work is loaded on first use.

import { lazy } from "../memo.ts";
import { resident } from "../resident.ts";
import type { Certainty } from "./formats/finding.ts";
import type { KnownValue, Search, Secret } from "./search.ts";

const finder = lazy(() => import("./find.ts"));
const searcher = lazy(() => import("./search.ts"));

const maxSources = 200;
const maxValues = 20_000;

/** The secret values of every session that this process has served. */
const met = resident("secrets.met", () => ({
  unread: new Map<string, () => Promise<KnownValue[]>>(),
  reading: Promise.resolve(),
  values: new Map<string, KnownValue>(),
  search: undefined as Search | undefined,
}));

/** Has `maskSecrets` hide these values too, so that no caller needs to be handed them. They are read on first use. */
export function alsoMask(key: string, read: () => Promise<KnownValue[]>): void {
  const { unread } = met();
  unread.delete(key);
  unread.set(key, read);
  if (unread.size > maxSources) unread.delete(unread.keys().next().value ?? key);
}

async function searchOfAllMet(): Promise<Search> {
  const state = met();
  const reads = [...state.unread.values()];
  state.unread.clear();
  const reading = state.reading.then(async () => {
    for (const read of reads)
      for (const known of await read()) {
        if (state.values.has(known.value)) continue;
        state.values.set(known.value, known);
        if (state.values.size > maxValues) state.values.delete(state.values.keys().next().value ?? "");
        state.search = undefined;
      }
  });
  state.reading = reading.catch(() => {});
  await reading;
  const { searchFor } = await searcher();
  state.search ??= searchFor([...state.values.values()]);
  return state.search;
}

/** The secrets in a text, in order: by default, those that are certain enough to refuse it for. */
export const findSecrets = async (text: string, certainty: Certainty = "likely"): Promise<Secret[]> =>
  (await finder()).secretsIn(text, await searchOfAllMet(), certainty);

/** What stands in a secret's place. It has no blanks or quotes, so the text around it still parses. */
export const maskFor = ({ name }: Pick<Secret, "name">): string =>
  `[masked:${name.replace(/[^\w.~/@-]+/g, "-").slice(-80)}]`;

export const anyMask = /\[masked:[\w.~/@-]{1,80}\]/g;

/** The text with a mask in each of these places, which are in order. Lines stay lines, so their numbers hold. */
export function hide(
  text: string,
  secrets: readonly Secret[],
  mask = (secret: Secret): string => (secret.known ? maskFor(secret) : "***"),
): string {
  let masked = "";
  let done = 0;
  for (const secret of secrets) {
    const covered = text.slice(secret.start, secret.end);
    masked += text.slice(done, secret.start) + covered.replace(/\S[^\r\n]*/g, () => mask(secret));
    done = secret.end;
  }
  return masked + text.slice(done);
}

/** For text that is stored or sent: a known value gives way to its name, and whatever else may be a secret to `***`. */
export const maskSecrets = async (text: string): Promise<string> =>
  text && hide(text, await findSecrets(text, "possible"));
