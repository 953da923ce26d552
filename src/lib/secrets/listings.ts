// Which files of a folder may hold secrets, going by their names.

import { readdirSync } from "node:fs";
import { attempt } from "../errors.ts";
import { stampOf } from "../fs/files.ts";
import { joinPath } from "../paths.ts";
import { residentCache } from "../resident.ts";
import { isSettingsName } from "./local-settings.ts";
import { mayBeSecret } from "./paths.ts";

export const maxFolders = 2000;

const notSearched =
  /^(\.(git|venv|tox|next|cache|terraform|gradle)|node_modules|venv|vendor|target|dist|build|__pycache__|Pods)$/;

export interface Candidates {
  /** Files whose name says that they may be there to hold secrets. */
  suspects: string[];
  settings: string[];
}

interface Listing extends Candidates {
  names: Set<string>;
  folders: string[];
}

const listings = residentCache<Listing>("secrets.listings", 3 * maxFolders);

export const listingOf = (folder: string): Listing =>
  listings(folder, stampOf(folder), () => {
    const entries = attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [];
    const paths = (chosen: typeof entries): string[] =>
      chosen.slice(0, maxFolders).map(({ name }) => joinPath(folder, name));
    const filesNamed = (fits: (name: string) => boolean): string[] =>
      paths(entries.filter((entry) => !entry.isDirectory() && fits(entry.name.toLowerCase())));
    return {
      names: new Set(entries.slice(0, maxFolders).map(({ name }) => name)),
      folders: paths(entries.filter((entry) => entry.isDirectory() && !notSearched.test(entry.name))),
      suspects: filesNamed(mayBeSecret),
      settings: filesNamed((name) => isSettingsName(name) && !mayBeSecret(name)),
    };
  });

export function listingsUnder(top: string, limit: number): Listing[] {
  const folders = [top];
  const found: Listing[] = [];
  for (let at = 0; at < Math.min(folders.length, limit); at++) {
    const listing = listingOf(folders[at] ?? top);
    if (folders.length < limit) folders.push(...listing.folders);
    found.push(listing);
  }
  return found;
}
