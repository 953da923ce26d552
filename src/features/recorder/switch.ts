import { rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Dirs } from "../../lib/dirs.ts";
import { stampOf, writeAtomic } from "../../lib/fs/files.ts";
import { residentCache } from "../../lib/resident.ts";
import { readStored, type Stored } from "../../store/json.ts";

export interface Recording {
  file: string;
  /** The key of the one project whose events it takes. */
  project: string;
  until: number;
}

const storedRecording: Stored<Recording> = v.object({ file: v.string(), project: v.string(), until: v.number() });

const switchFile = (dirs: Dirs): string => join(dirs.state, "recording.json");
const switches = residentCache<Recording | undefined>("recorder.switches");

/** The recording that was started last, unless it was stopped. */
export function startedRecording(dirs: Dirs): Recording | undefined {
  const file = switchFile(dirs);
  const stamp = stampOf(file);
  return stamp ? switches(file, stamp, () => readStored(storedRecording, file)) : undefined;
}

export function activeRecording(dirs: Dirs): Recording | undefined {
  const recording = startedRecording(dirs);
  return recording && recording.until > Date.now() ? recording : undefined;
}

export function setRecording(dirs: Dirs, recording: Recording | undefined): void {
  if (recording) writeAtomic(switchFile(dirs), JSON.stringify(recording));
  else rmSync(switchFile(dirs), { force: true });
}
