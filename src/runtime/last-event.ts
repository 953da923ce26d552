import { join } from "node:path";
import * as v from "valibot";
import type { Dirs } from "../lib/dirs.ts";
import { writeAtomic } from "../lib/fs/files.ts";
import { logError } from "../lib/log.ts";
import { resident } from "../lib/resident.ts";
import { readStored, type Stored } from "../store/json.ts";

export interface LastEvent {
  at: number;
  event: string;
}

const storedEvent: Stored<LastEvent> = v.object({ at: v.number(), event: v.string() });

const fileOf = (dirs: Dirs, host: string): string => join(dirs.state, `last-event.${host}.json`);
const writtenAt = resident("runtime.last-event", () => new Map<string, number>());

/** Notes that a host's event arrived, at most every few seconds. It is a file, so that it works with a broken database. */
export function noteEvent(dirs: Dirs, host: string, event: string): void {
  const at = Date.now();
  if (Math.abs(at - (writtenAt().get(host) ?? 0)) < 5000) return;
  writtenAt().set(host, at);
  try {
    writeAtomic(fileOf(dirs, host), JSON.stringify({ at, event } satisfies LastEvent));
  } catch (error) {
    logError(dirs, "runtime", error);
  }
}

export const lastEvent = (dirs: Dirs, host: string): LastEvent | undefined =>
  readStored(storedEvent, fileOf(dirs, host));
