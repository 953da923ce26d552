import { type SyncOptions, sync } from "../scan/sync.ts";
import type { Site } from "../site.ts";
import { beside, type Store } from "../store/database.ts";
import { callWaitMs } from "./catch-up.ts";
import type { Reach } from "./open-calls.ts";
import { linkedFiles } from "./reach.ts";

/** How much is saved before a call. `enough`: what it names and, if it runs programs, all that git does not hold. */
export type Saved = "nothing" | "named" | "enough" | "all";

/** Below the feature's deadline, at which the call would go ahead. */
const longestSaveMs = 35_000;

/** By session, when the first of its calls began that has been held back since its last one ran. */
const heldSince = beside(() => new Map<string, number>());

/** The session's next call needs a scan of its own again. */
export const forgetHeld = (store: Store, session: string): void => void heldSince(store).delete(session);

async function beyondGitIn(roots: readonly string[], site: Site): Promise<(string[] | undefined)[]> {
  const { beyondGit } = await import("../read/uncommitted.ts");
  return Promise.all(roots.map((root) => beyondGit(root, site)));
}

async function save(store: Store, site: Site, reach: Reach, wait: SyncOptions, note: (saved: Saved) => void) {
  const { roots, runsPrograms } = reach;
  const isScanned = await sync(store, site, { roots, named: reach.saved, large: "all", ...wait });
  if (site.signal?.aborted) return;
  note("named");
  if (runsPrograms) {
    const lists = isScanned ? [] : await beyondGitIn(roots, site);
    const named = lists.flatMap((list) => list ?? []);
    if (named.length) await sync(store, site, { roots, named, large: "named", ...wait, waitMs: 0 });
    reach.linked = linkedFiles(store, site, roots);
    if (reach.linked.length) await sync(store, site, { roots: [], named: reach.linked, large: "named" });
    if (site.signal?.aborted || lists.includes(undefined)) return;
  }
  note(isScanned ? "all" : "enough");
}

/**
 * Saves what a call may destroy, and adds the files behind links to its reach. Where its worktrees take too long, what
 * git could not bring back goes first. A call that is made again takes up the scan that its first try began, so even on
 * a disk that is slow and gives no notices it gets through. `since` is when the call began to wait.
 */
export function saveFirst(
  store: Store,
  context: Site & { session: { id: string } },
  reach: Reach,
  since: number,
): Promise<Saved> {
  const { dirs, env, config, project, resident, signal, session } = context;
  const scannedSince = heldSince(store).get(session.id);
  const firstTriedAt = scannedSince ?? Date.now();
  forgetHeld(store, session.id);
  const waited = performance.now() - since;
  const cancel = new AbortController();
  let saved: Saved = "nothing";
  return new Promise((resolve, reject) => {
    const finish = (): void => {
      if (cancel.signal.aborted) return;
      if (saved === "nothing" || saved === "named") heldSince(store).set(session.id, firstTriedAt);
      resolve(saved);
    };
    // One copy, or git, can take any time, so the answer does not wait for the work to stop.
    const giveUp = (): void => {
      finish();
      cancel.abort();
    };
    const timer = setTimeout(giveUp, Math.max(0, longestSaveMs - waited));
    signal?.addEventListener("abort", giveUp);
    const site = { dirs, env, config, project, resident, signal: cancel.signal };
    save(store, site, reach, { waitMs: callWaitMs - waited, scannedSince }, (more) => {
      saved = more;
    })
      .then(finish, reject)
      .finally(() => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", giveUp);
      });
  });
}
