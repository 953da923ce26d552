import { readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Dirs } from "../../../lib/dirs.ts";
import { readJson, statOf, writeAtomic } from "../../../lib/fs/files.ts";
import { folderOf, listSnapshots, shelfOf } from "./shelf.ts";

const dayMs = 86_400_000;
const kept = { days: 14, bytes: 2 * 2 ** 30, count: 1000 };

/** Counts the days on which Tenterhook ran. However far the clock jumps, that is one day. */
export function dayOfUse(dirs: Dirs): number {
  const file = join(shelfOf(dirs), "clock.json");
  const last = readJson<{ at: number; day: number }>(file);
  if (last && Math.abs(Date.now() - last.at) < dayMs) return last.day;
  const day = (last?.day ?? 0) + 1;
  writeAtomic(file, JSON.stringify({ at: Date.now(), day }));
  return day;
}

/** Removes the oldest snapshots until the rest are within the limits, and what a killed process left half done. */
export async function pruneSnapshots(dirs: Dirs, limits = kept): Promise<void> {
  const shelf = shelfOf(dirs);
  if (!statOf(shelf)) return;
  const today = dayOfUse(dirs);
  let bytes = 0;
  for (const [index, { id, at, day, bytes: size }] of listSnapshots(dirs).entries()) {
    bytes += size;
    const old = today - day > limits.days && Date.now() - at > limits.days * dayMs;
    if (!old && bytes <= limits.bytes && index < limits.count) continue;
    // Out of the list first, so that nobody restores half of it.
    await rename(folderOf(dirs, id), join(shelf, `expired-${id}`)).catch(() => {});
  }
  for (const name of await readdir(shelf)) {
    const abandoned = name.startsWith("draft-") && Date.now() - (statOf(join(shelf, name))?.mtimeMs ?? 0) > dayMs;
    if (abandoned || name.startsWith("expired-")) await rm(join(shelf, name), { recursive: true, force: true });
  }
}
