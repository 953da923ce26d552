import type { FileChange } from "../change.ts";
import { gitFolderOf } from "../paths.ts";
import { sync } from "../scan/sync.ts";
import type { Site } from "../site.ts";
import { findStep, netsOf, openHistory } from "./history.ts";
import { asFileChanges, withoutNet } from "./worktree.ts";

/** Paths are from the top of the step's own worktree. A snapshot is compared with the files as they are. */
export async function changesOfStep(site: Site, id: string): Promise<FileChange[]> {
  const store = await openHistory(site.dirs);
  const step = findStep(store, id);
  const named = netsOf(store, step).flatMap(([path, { after }]) =>
    step.kind === "snapshot" || after[0] === "u" ? path : [],
  );
  if (named.length) await sync(store, site, { roots: [], named, large: "named" });
  const nets = netsOf(store, step).filter(([path]) => !gitFolderOf(path));
  return (await asFileChanges({ ...site, project: { root: step.root, key: step.root } }, nets)).map(withoutNet);
}
