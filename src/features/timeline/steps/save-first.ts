import { findRepo } from "../../../lib/git/repo.ts";
import { childOf, isGitFolder } from "../paths.ts";
import { sync } from "../scan/sync.ts";
import type { Site } from "../site.ts";
import type { Store } from "../store/database.ts";
import { callWaitMs } from "./catch-up.ts";
import type { Reach } from "./open-calls.ts";
import { linkedFiles } from "./reach.ts";

/** How much is saved before a call. `enough`: what it names and, if it runs programs, all that git does not hold. */
export type Saved = "nothing" | "named" | "enough" | "all";

/** Below the feature's deadline, at which the call would go ahead. */
const longestSaveMs = 35_000;

/** The repository, and what it does not hold: changed, untracked and ignored files. Undefined if git cannot say. */
async function uncommittedIn(root: string, { env, signal }: Site): Promise<string[] | undefined> {
  if (isGitFolder(root)) return [root];
  if (findRepo(root)?.root !== root) return undefined;
  const { git } = await import("../../../lib/git/git.ts");
  const args = ["ls-files", "-z", "--modified", "--others", "--directory"];
  const listing = await git(args, { cwd: root, env, signal }).catch(() => undefined);
  return listing
    ?.split("\0")
    .flatMap((path) => (path ? childOf(root, path.replace(/\/$/, "")) : []))
    .concat(childOf(root, ".git"));
}

async function save(store: Store, site: Site, reach: Reach, waitMs: number, note: (saved: Saved) => void) {
  const { roots, runsPrograms } = reach;
  const isScanned = await sync(store, site, { roots, named: reach.saved, large: "all", waitMs });
  if (site.signal?.aborted) return;
  note("named");
  if (runsPrograms) {
    const lists = isScanned ? [] : await Promise.all(roots.map((root) => uncommittedIn(root, site)));
    const named = lists.flatMap((list) => list ?? []);
    if (named.length) await sync(store, site, { roots, named, large: "named", waitMs: 0 });
    reach.linked = linkedFiles(store, site, roots);
    if (reach.linked.length) await sync(store, site, { roots: [], named: reach.linked, large: "named" });
    if (site.signal?.aborted || lists.includes(undefined)) return;
  }
  note(isScanned ? "all" : "enough");
}

/**
 * Saves what a call may destroy, and adds the files behind links to its reach. Where its worktrees take too long, what
 * git could not bring back goes first. `since` is when the call began to wait.
 */
export function saveFirst(store: Store, context: Site, reach: Reach, since: number): Promise<Saved> {
  const { dirs, env, config, project, resident, signal } = context;
  const waited = performance.now() - since;
  const cancel = new AbortController();
  let saved: Saved = "nothing";
  return new Promise((resolve, reject) => {
    // One copy, or git, can take any time, so the answer does not wait for the work to stop.
    const giveUp = (): void => {
      resolve(saved);
      cancel.abort();
    };
    const timer = setTimeout(giveUp, Math.max(0, longestSaveMs - waited));
    signal?.addEventListener("abort", giveUp);
    const site = { dirs, env, config, project, resident, signal: cancel.signal };
    save(store, site, reach, callWaitMs - waited, (more) => {
      saved = more;
    })
      .then(() => resolve(saved), reject)
      .finally(() => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", giveUp);
      });
  });
}
