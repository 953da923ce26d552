import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Dirs } from "../../lib/dirs.ts";
import { statOf } from "../../lib/fs/files.ts";
import { pruneSnapshots } from "./snapshots/prune.ts";

const abandonedMs = 14 * 86_400_000;

/** Holds a folder for each session and worktree, with the uncommitted files as the current turn found them. */
export const turnsIn = (dirs: Dirs): string => join(dirs.state, "turns");

export async function prune(dirs: Dirs): Promise<void> {
  await pruneSnapshots(dirs);
  for (const name of await readdir(turnsIn(dirs)).catch(() => [])) {
    const folder = join(turnsIn(dirs), name);
    if (Date.now() - (statOf(folder)?.mtimeMs ?? 0) > abandonedMs) await rm(folder, { recursive: true, force: true });
  }
}
