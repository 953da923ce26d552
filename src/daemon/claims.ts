// With no daemon, each entry that fires for one event runs in a process of its own. A file then says which came first.

import { linkSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as v from "valibot";
import type { Dirs } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { makePrivateDir, statOf, writeAtomic } from "../lib/fs/files.ts";
import { birthOf, isRunning } from "../lib/process/process.ts";
import { readStored } from "../store/json.ts";

const storedClaim = v.object({
  entry: v.string(),
  pid: v.number(),
  birth: v.optional(v.string()),
  endedAt: v.optional(v.number()),
  /** The answer for a duplicate. Absent if no feature saw the event. */
  repeat: v.optional(v.string()),
});

/** A host starts an event's entries together, or one straight after the other. */
const duplicateWithinMs = 30_000;

export const claimFile = (dirs: Dirs, eventHash: string): string => join(dirs.state, "claims", eventHash);

const ownClaim = (entry: string): v.InferOutput<typeof storedClaim> => ({
  entry,
  pid: process.pid,
  birth: birthOf(process.pid),
});

/** False if the event has a claim already, or none can be written. A link makes the file appear whole. */
export function claim(file: string, entry: string): boolean {
  const draft = `${file}.${process.pid}`;
  try {
    makePrivateDir(dirname(file));
    writeFileSync(draft, JSON.stringify(ownClaim(entry)), { mode: 0o600 });
    linkSync(draft, file);
    return true;
  } catch {
    return false;
  } finally {
    attempt(() => rmSync(draft));
  }
}

export function endClaim(file: string, entry: string, repeat: string | undefined): void {
  try {
    writeAtomic(file, JSON.stringify({ ...ownClaim(entry), endedAt: Date.now(), repeat }));
  } catch {
    attempt(() => rmSync(file));
  }
}

/** Waits for another entry's process to answer the event. Undefined if there is none, or it died. The claim is used up. */
export async function claimedAnswer(file: string, entry: string): Promise<string | undefined> {
  while (statOf(file)) {
    const first = readStored(storedClaim, file);
    if (!first || first.entry === entry) return undefined;
    if (first.endedAt || !isRunning(first.pid, first.birth)) {
      const { endedAt = 0, repeat } = readStored(storedClaim, file) ?? {};
      attempt(() => rmSync(file));
      return Math.abs(Date.now() - endedAt) < duplicateWithinMs ? repeat : undefined;
    }
    await sleep(20);
  }
  return undefined;
}
