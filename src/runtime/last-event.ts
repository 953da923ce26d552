import { join } from "node:path";
import * as v from "valibot";
import type { Dirs } from "../lib/dirs.ts";
import { writeAtomic } from "../lib/fs/files.ts";
import { logError } from "../lib/log.ts";
import { resident } from "../lib/resident.ts";
import type { Session } from "../sdk/hook.ts";
import { readStored, type Stored } from "../store/json.ts";

export interface LastEvent {
  at: number;
  event: string;
  replaces?: Session["replaces"];
}

const storedEvent: Stored<LastEvent> = v.object({
  at: v.number(),
  event: v.string(),
  replaces: v.optional(v.picklist(["all", "successes", "nothing"])),
});

const fileOf = (dirs: Dirs, host: string): string => join(dirs.state, `last-event.${host}.json`);
const writtenAt = resident("runtime.last-event", () => new Map<string, number>());

function write(dirs: Dirs, name: string, last: LastEvent): void {
  try {
    writeAtomic(fileOf(dirs, name), JSON.stringify(last));
  } catch (error) {
    logError(dirs, "runtime", error);
  }
}

/** Notes that a host's event arrived, at most every few seconds. It is a file, so that it works with a broken database. */
export function noteEvent(dirs: Dirs, host: string, event: string): void {
  const at = Date.now();
  if (Math.abs(at - (writtenAt().get(host) ?? 0)) < 5000) return;
  writtenAt().set(host, at);
  write(dirs, host, { at, event });
}

/** Each prompt shows, by the route that it takes, whether Claude Code's mod is loaded. */
export const notePrompt = (dirs: Dirs, { host, replaces }: Session): void =>
  write(dirs, `${host}.prompt`, { at: Date.now(), event: "UserPromptSubmit", replaces });

export const lastEvent = (dirs: Dirs, host: string): LastEvent | undefined =>
  readStored(storedEvent, fileOf(dirs, host));

export const lastPrompt = (dirs: Dirs, host: string): LastEvent | undefined => lastEvent(dirs, `${host}.prompt`);
