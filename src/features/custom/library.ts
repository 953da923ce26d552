import { join } from "node:path";
import type { HookInfo } from "../../sdk/definition.ts";
import { attempt } from "../../system/errors.ts";
import { readJson, readText, writeAtomic } from "../../system/files.ts";
import { createPool, type Pool } from "./pool.ts";
import type { RunnerOptions } from "./runner.ts";
import type { HookSet } from "./sets.ts";

export interface KnownHook extends HookInfo {
  file: number;
}

export interface BrokenFile {
  path: string;
  message: string;
  /** Its text declares that its failure should ask. */
  asks: boolean;
}

/** What a set's files turned out to hold. It is saved, so that an event that no hook handles starts no process. */
export interface Manifest {
  at: number;
  hooks: KnownHook[];
  broken: BrokenFile[];
}

export interface Library {
  set: HookSet;
  pool: Pool;
  manifest?: Manifest;
  loading?: Promise<Manifest>;
}

/** A file may be broken only until `npm install` has run. */
const retryBrokenMs = 30_000;

const libraries = new Map<string, Library>();
const manifestFile = ({ home }: HookSet): string => join(home, "manifest.json");

/** A new version of a folder's hooks takes the place of the one before. */
export function libraryOf(set: HookSet): Library {
  const key = set.pin?.project ?? set.folder;
  const known = libraries.get(key);
  if (known?.set.home === set.home) return known;
  known?.pool.retire();
  const library = {
    set,
    pool: createPool(set),
    manifest: set.scope === "file" ? undefined : readJson<Manifest>(manifestFile(set)),
  };
  libraries.set(key, library);
  return library;
}

export const pathOf = ({ shownAs, files }: HookSet, file: number): string => join(shownAs, files[file] ?? "");

async function describe({ set, pool }: Library, options: RunnerOptions): Promise<Manifest> {
  const reports = await pool.run(
    set.files.map((_, file) => ({ file, deadlineMs: 0 })),
    undefined,
    options,
  );
  const manifest: Manifest = { at: Date.now(), hooks: [], broken: [] };
  reports.forEach(({ info, failure }, file) => {
    const twin = manifest.hooks.find(({ name }) => name === info?.name);
    // Both run, since dropping a guard would be worse than two hooks sharing their state.
    if (info) manifest.hooks.push({ ...info, file, name: twin ? `${info.name} (${set.files[file]})` : info.name });
    if (!failure) return;
    const text = attempt(() => readText(join(set.folder, set.files[file] ?? ""))) ?? "";
    manifest.broken.push({
      path: pathOf(set, file),
      message: failure,
      asks: /\bonFailure["']?\s*:\s*["']ask/.test(text),
    });
  });
  if (set.files.length) attempt(() => writeAtomic(manifestFile(set), JSON.stringify(manifest)));
  return manifest;
}

/** Loads a set's files, in new processes if they were loaded before. */
export function reload(library: Library, options: RunnerOptions): Promise<Manifest> {
  if (!library.loading) library.pool.retire();
  library.loading ??= describe(library, options).then((manifest) => {
    Object.assign(library, { manifest, loading: undefined });
    return manifest;
  });
  return library.loading;
}

/** With `resident`, a broken file is tried again now and then, behind the events' backs. */
export function manifestOf(library: Library, options: RunnerOptions, resident: boolean): Manifest | Promise<Manifest> {
  const { manifest } = library;
  if (resident && manifest?.broken.length && Date.now() - manifest.at > retryBrokenMs) void reload(library, options);
  return manifest ?? reload(library, options);
}
