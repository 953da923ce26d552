import { sync } from "../scan/sync.ts";
import type { Site } from "../site.ts";
import type { Store } from "../store/database.ts";
import type { OpenCall } from "./open-calls.ts";
import { createdBy } from "./reach.ts";

/** How long a call waits for changes that are not saved yet. Only a first scan takes that long. */
export const callWaitMs = 20_000;

/** Records what these calls have changed by now. */
export async function catchUpWith(store: Store, site: Site, calls: readonly OpenCall[]): Promise<void> {
  if (!calls.length) return;
  await sync(store, site, {
    roots: [...new Set(calls.flatMap(({ reach }) => reach.roots))],
    named: calls.flatMap(({ reach }) => reach.saved),
    created: calls.flatMap(({ reach }) => createdBy(reach)),
    waitMs: callWaitMs,
  });
}
