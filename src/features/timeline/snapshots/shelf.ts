import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Dirs } from "../../../lib/dirs.ts";
import { attempt, Failure } from "../../../lib/errors.ts";
import { readJson } from "../../../lib/fs/files.ts";

/** Of a snapshot's folder: `snapshot.json`, `entries.json`, and each file's content under its entry's index. */
export const formatVersion = 1;

/** What stood at one path, which is relative to the snapshot's root. */
export type Entry = { path: string } & (
  | { kind: "file"; mode: number; size: number }
  | { kind: "folder"; mode: number }
  | { kind: "link"; target: string }
  | { kind: "absent" }
);

/** A folder comes before what it holds. */
export const byPath = (a: Entry, b: Entry): number => (a.path < b.path ? -1 : 1);

export interface Snapshot {
  /** Counts up, so that the order does not depend on the clock. */
  id: string;
  version: number;
  at: number;
  /** See `dayOfUse`. */
  day: number;
  /** The top of the worktree. */
  root: string;
  label: string;
  /** Going back to one snapshot of a series also takes back the files that only its later ones hold. */
  series?: string;
  files: number;
  bytes: number;
  /** The first few paths. */
  sample: string[];
}

export const shelfOf = (dirs: Dirs): string => join(dirs.state, "snapshots");

export const folderOf = (dirs: Dirs, id: string): string => join(shelfOf(dirs), id);

/** Newest first. */
export const snapshotIds = (dirs: Dirs): string[] =>
  (attempt(() => readdirSync(shelfOf(dirs))) ?? [])
    .filter((name) => /^\d+$/.test(name))
    .sort((a, b) => Number(b) - Number(a));

/** Of every project, newest first. */
export const listSnapshots = (dirs: Dirs): Snapshot[] =>
  snapshotIds(dirs).flatMap((id) => {
    const header = readJson<Omit<Snapshot, "id">>(join(folderOf(dirs, id), "snapshot.json"));
    return header ? [{ id, ...header }] : [];
  });

export function entriesOf(dirs: Dirs, { id, version }: Snapshot): Entry[] {
  if (version !== formatVersion)
    throw new Failure(`Snapshot ${id} was saved by a newer Tenterhook. Upgrade to use it.`);
  const entries = readJson<Entry[]>(join(folderOf(dirs, id), "entries.json"));
  if (!entries) throw new Failure(`Snapshot ${id} is damaged. What is left of it is in ${folderOf(dirs, id)}.`);
  return entries;
}
