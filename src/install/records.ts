import { rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Way } from "../hosts/own-entry.ts";
import type { SettingsScope } from "../hosts/paths.ts";
import type { Dirs } from "../lib/dirs.ts";
import { listFolder, writeAtomic } from "../lib/fs/files.ts";
import { shortHash } from "../lib/hash.ts";
import { readStored, type Stored, word } from "../store/json.ts";

/** One settings file that we are, or could be, registered in. */
export interface Target {
  host: string;
  scope: SettingsScope;
  file: string;
  /** The project that `init` ran in. */
  root: string;
  /** By default, the one that the file already uses. The name is stored in install records. */
  way?: Way;
  /** Add the status line, where the host has one. */
  statusLine?: boolean;
}

/** What `uninstall` needs to undo a registration exactly. */
export interface InstallRecord extends Target {
  /** The file before our entries were added. Absent if there was none. */
  original?: string;
  writtenHash: string;
}

const storedRecord: Stored<InstallRecord> = v.object({
  host: v.string(),
  file: v.string(),
  root: v.string(),
  writtenHash: v.string(),
  original: v.optional(v.string()),
  scope: word<SettingsScope>(),
  way: v.optional(word<Way>()),
  statusLine: v.optional(v.boolean()),
});

const folder = (dirs: Dirs): string => join(dirs.state, "installs");
const recordFile = (dirs: Dirs, file: string): string => join(folder(dirs), `${shortHash(file)}.json`);

export const readRecord = (dirs: Dirs, file: string): InstallRecord | undefined =>
  readStored(storedRecord, recordFile(dirs, file));

export const writeRecord = (dirs: Dirs, record: InstallRecord): void =>
  writeAtomic(recordFile(dirs, record.file), JSON.stringify(record), { durable: true });

export const removeRecord = (dirs: Dirs, file: string): void => rmSync(recordFile(dirs, file), { force: true });

export const allRecords = (dirs: Dirs): InstallRecord[] =>
  listFolder(folder(dirs)).flatMap((name) => readStored(storedRecord, join(folder(dirs), name)) ?? []);
