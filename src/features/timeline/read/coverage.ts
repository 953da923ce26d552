import { attempt, messageOf } from "../../../lib/errors.ts";
import { limits } from "../limits.ts";
import { childOf, entryPath, namesIn, statsAt } from "../paths.ts";
import { isSavedAsItIs } from "../scan/examine.ts";
import { hasFreeSpace } from "../scan/large.ts";
import { looksRebuildable } from "../scan/rebuildable.ts";
import { isWithinLimits, sync } from "../scan/sync.ts";
import { excludedBy, isOn, type Site } from "../site.ts";
import { openStore, type Store } from "../store/database.ts";
import { entriesUnder, folderAt, folderState, skippedAround, versionNow } from "../store/entries.ts";
import { absent, decode, isFolder, type Stored } from "../store/version.ts";

export interface Uncovered {
  path: string;
  /** A clause, such as "it is over the limit of 256 MiB for a file". */
  why: string;
}

const tooBig = `it is over the limit of ${limits.file / 2 ** 20} MiB for a file`;
const tooMany = (): string =>
  `it is over the limit of ${limits.outsideFiles.toLocaleString("en")} files and ${limits.outsideBytes / 2 ** 30} GiB for a folder`;
const switchedOff = "the timeline is switched off";

/** Why a version cannot be put back, if it is of a kind that cannot. */
export function whyUnsaved(store: Store, stored: Stored): string | undefined {
  const version = decode(stored);
  if (version?.kind === "skipped")
    return {
      excluded: "timeline.exclude leaves it out",
      crowded: "the worktree has too many files",
      rebuildable: undefined,
    }[version.why];
  if (version?.kind !== "file" || version.hash) return undefined;
  if (version.size > limits.file) return tooBig;
  return hasFreeSpace(store, version.size)
    ? "it could not be read, or its worktree is over the limit for saved files"
    : "the disk is nearly full";
}

/** What the index shows to be unsaved at or under a path. */
export function unsavedAt(store: Store, top: string): Uncovered[] {
  const stats = attempt(() => statsAt(top));
  if (!stats?.isFile() && !stats?.isDirectory()) return [];
  const own = versionNow(store, top);
  const version = own === absent ? (skippedAround(store, top) ?? absent) : own;
  if (version === absent || (isFolder(version) && folderAt(store, top)?.state !== folderState.listed))
    return [
      { path: top, why: stats.isDirectory() && !isWithinLimits(top) ? tooMany() : "it could not be read in time" },
    ];
  const under = isFolder(version)
    ? [...entriesUnder(store, top)].flatMap(([, entries]) => entries.filter(([, stored]) => /^[ux]/.test(stored)))
    : [];
  return [[top, version] as const, ...under].flatMap(([path, stored]) => {
    const why = whyUnsaved(store, stored);
    return why ? { path, why } : [];
  });
}

export async function uncovered(site: Site, paths: readonly string[]): Promise<Uncovered[]> {
  const present = paths.map(entryPath).filter((path) => attempt(() => statsAt(path)));
  if (!present.length || !isOn(site)) return present.map((path) => ({ path, why: switchedOff }));
  try {
    const store = openStore(site.dirs);
    // The usual case. An exclude list may be new, which only a sync finds out.
    if (!excludedBy(site).length && present.every((path) => isSavedAsItIs(store, path))) return [];
    await sync(store, site, { named: present, large: "named", waitMs: 5000 });
    return present.flatMap((path) => unsavedAt(store, path));
  } catch (error) {
    return present.map((path) => ({ path, why: `it could not be saved (${messageOf(error)})` }));
  }
}

/** As `uncovered`, by the limits alone. It saves nothing. */
export function overLimits(site: Site, paths: readonly string[]): Uncovered[] {
  const found: Uncovered[] = [];
  const queue = [...paths];
  for (const path of queue) {
    const stats = attempt(() => statsAt(path));
    if (stats && !isOn(site)) found.push({ path, why: switchedOff });
    else if (stats?.isFile() && stats.size > limits.file) found.push({ path, why: tooBig });
    else if (stats?.isDirectory() && queue.length < limits.outsideFiles && !looksRebuildable(path))
      for (const name of attempt(() => namesIn(path)) ?? []) queue.push(childOf(path, name));
  }
  return found;
}
