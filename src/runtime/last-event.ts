import { join } from "node:path";
import type { Dirs } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { readJson, writeAtomic } from "../lib/fs/files.ts";

export interface LastEvent {
  at: number;
  event: string;
}

const fileOf = (dirs: Dirs, host: string): string => join(dirs.state, `last-event.${host}.json`);
const written = new Map<string, number>();

/** Notes that a host's event arrived, at most every few seconds. A file, so that it holds with the database broken. */
export function noteEvent(dirs: Dirs, host: string, event: string): void {
  const at = Date.now();
  if (Math.abs(at - (written.get(host) ?? 0)) < 5000) return;
  written.set(host, at);
  attempt(() => writeAtomic(fileOf(dirs, host), JSON.stringify({ at, event } satisfies LastEvent)));
}

export const lastEvent = (dirs: Dirs, host: string): LastEvent | undefined => readJson(fileOf(dirs, host));
