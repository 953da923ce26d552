import { secretsInDumps } from "./dumps.ts";
import type { Certainty } from "./formats/finding.ts";
import { secretsByFormat } from "./formats/index.ts";
import { secretsByPlace } from "./places.ts";
import type { Search, Secret } from "./search.ts";

/** Every secret in a text, in order. Those that overlap are one, under a known value's name if there is one. */
export function secretsIn(text: string, known: Search, certainty: Certainty = "sure"): Secret[] {
  const search: Search = (each) => known(each).concat(secretsByFormat(each, certainty));
  const found = search(text).concat(secretsInDumps(text, search), certainty === "possible" ? secretsByPlace(text) : []);
  const merged: Secret[] = [];
  for (const secret of found.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = merged.at(-1);
    if (!last || secret.start >= last.end) merged.push(secret);
    else {
      if (secret.known && !last.known) Object.assign(last, { name: secret.name, known: true });
      last.byName &&= secret.byName;
      last.doubtful &&= secret.doubtful;
      last.end = Math.max(last.end, secret.end);
    }
  }
  return merged;
}
