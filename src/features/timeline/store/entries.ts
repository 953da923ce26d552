import { basename, dirname } from "node:path";
import { childOf, inSubtree, subtree } from "../paths.ts";
import type { Moment } from "../site.ts";
import type { Store } from "./database.ts";
import { absent, isSkipped, type Stored } from "./version.ts";

/** How much of a folder is known. An entry that appears in one that is `listed` is a change; elsewhere it is only news. */
export const folderState = { named: 0, listing: 1, listed: 2 } as const;

export interface Folder {
  id: number;
  state: number;
}

export interface Entry {
  version: Stored;
  stamp: string;
}

export const folderAt = (store: Store, path: string): Folder | undefined =>
  store.row("select id, state from folders where path = ?", path);

export const setFolderState = (store: Store, path: string, state: number): void =>
  void store.run(
    "insert into folders (path, state) values (?, ?) on conflict do update set state = excluded.state",
    path,
    state,
  );

export const entryIn = (store: Store, folder: Folder | undefined, name: string): Entry | undefined =>
  folder && store.row("select version, stamp from entries where folder = ? and name = ?", folder.id, name);

/** What a path held when it was last looked at. */
export const versionNow = (store: Store, path: string): Stored =>
  entryIn(store, folderAt(store, dirname(path)), basename(path))?.version ?? absent;

export const versionThen = (store: Store, path: string, moment: Moment): Stored =>
  store.value<Stored>(
    `select before from changes join folders on folders.id = folder
     where path = ? and name = ? and moment > ? order by moment limit 1`,
    dirname(path),
    basename(path),
    moment,
  ) ?? versionNow(store, path);

/** All that is known under a folder, one folder at a time, and each before those in it. */
export function* entriesUnder(
  store: Store,
  top: string,
): Generator<[folder: string, entries: [path: string, version: Stored][]]> {
  const folders = store.rows<{ id: number; path: string }>(
    `select id, path from folders where ${inSubtree} and state > 0 order by path`,
    ...subtree(top),
  );
  for (const { id, path } of folders) {
    const entries = store.rows<{ name: string; version: Stored }>(
      "select name, version from entries where folder = ? and version != ''",
      id,
    );
    yield [path, entries.map(({ name, version }) => [childOf(path, name), version])];
  }
}

/** The version of the skipped entry that a path is, or lies in. */
export function skippedAround(store: Store, path: string): Stored | undefined {
  for (let at = path; dirname(at) !== at; at = dirname(at)) {
    const folder = folderAt(store, dirname(at));
    if (!folder?.state) continue;
    const version = entryIn(store, folder, basename(at))?.version;
    return version && isSkipped(version) ? version : undefined;
  }
  return undefined;
}
