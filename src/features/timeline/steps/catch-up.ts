import { sync } from "../scan/sync.ts";
import type { Site } from "../site.ts";
import type { Store } from "../store/database.ts";
import { lookedAt, type OpenCall } from "./open-calls.ts";
import { createdBy } from "./reach.ts";

/** How long a call waits for changes that are not saved yet. Only a first scan takes that long. */
export const callWaitMs = 20_000;

/** Records what these calls have changed by now. Resolves to false if that was cut short. */
export async function catchUpWith(store: Store, site: Site, calls: readonly OpenCall[]): Promise<boolean> {
  if (!calls.length) return true;
  return sync(store, site, {
    roots: [...new Set(calls.flatMap(({ reach }) => reach.roots))],
    named: calls.flatMap(({ reach }) => lookedAt(reach)),
    created: calls.flatMap(({ reach }) => createdBy(reach)),
    waitMs: callWaitMs,
  });
}
