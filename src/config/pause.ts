import { rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Dirs } from "../lib/dirs.ts";
import { statOf, writeAtomic } from "../lib/fs/files.ts";
import { readStored } from "../store/json.ts";

const storedPause = v.object({ from: v.number(), until: v.number() });

const pauseFile = (dirs: Dirs): string => join(dirs.state, "paused.json");

/** When the current pause ends. A clock set back to before its start ends it too, so no jump can prolong it. */
export function pausedUntil(dirs: Dirs): number | undefined {
  const span = statOf(pauseFile(dirs)) && readStored(storedPause, pauseFile(dirs));
  const now = Date.now();
  return span && span.from <= now && now < span.until ? span.until : undefined;
}

export function pause(dirs: Dirs, ms: number): void {
  const from = Date.now();
  writeAtomic(pauseFile(dirs), JSON.stringify({ from, until: from + ms }));
}

export const resume = (dirs: Dirs): void => rmSync(pauseFile(dirs), { force: true });
