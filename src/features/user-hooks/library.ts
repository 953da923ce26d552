import { join } from "node:path";
import { attempt } from "../../lib/errors.ts";
import { readJson, readText, writeAtomic } from "../../lib/fs/files.ts";
import { resident } from "../../lib/resident.ts";
import type { HookInfo } from "../../sdk/definition.ts";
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
  loads: number;
}

/** A file may be broken only until `npm install` has run. */
const retryBrokenMs = 10_000;

const libraries = resident("user-hooks.libraries", () => new Map<string, Library>());
const manifestFile = ({ home }: HookSet): string => join(home, "manifest.json");

/** A new version of a folder's hooks takes the place of the one before. */
export function libraryOf(set: HookSet): Library {
  const key = set.pin?.project ?? set.folder;
  const known = libraries().get(key);
  if (known?.set.home === set.home) return known;
  known?.pool.retire();
  const library = {
    set,
    pool: createPool(set),
    loads: 0,
    manifest: set.scope === "file" ? undefined : readJson<Manifest>(manifestFile(set)),
  };
  libraries().set(key, library);
  return library;
}

export const pathOf = ({ shownAs, files }: HookSet, file: number): string => join(shownAs, files[file] ?? "");

async function describe(set: HookSet, pool: Pool, options: RunnerOptions): Promise<Manifest> {
  const reports = await pool.run(
    set.files.map((_, file) => ({ file, deadlineMs: 0 })),
    undefined,
    options,
  );
  const manifest: Manifest = { at: Date.now(), hooks: [], broken: [] };
  reports.forEach(({ info, failure }, file) => {
    const sameName = manifest.hooks.find(({ name }) => name === info?.name);
    // Both run, since dropping a guard would be worse than two hooks sharing their state.
    if (info) manifest.hooks.push({ ...info, file, name: sameName ? `${info.name} (${set.files[file]})` : info.name });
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

/** Loads a set's files in a pool of their own, which takes over if that went better. Events are served meanwhile. */
export function reload(library: Library, options: RunnerOptions): Promise<Manifest> {
  const load = async (): Promise<Manifest> => {
    const pool = createPool(library.set);
    const manifest = await describe(library.set, pool, options);
    const improved = manifest.broken.length < (library.manifest?.broken.length ?? Number.POSITIVE_INFINITY);
    (improved ? library.pool : pool).retire();
    Object.assign(library, { manifest, loading: undefined, loads: library.loads + 1 }, improved && { pool });
    return manifest;
  };
  library.loading ??= load();
  return library.loading;
}

/** With `resident`, a broken file is tried again in the background, at ever longer intervals. */
export function manifestOf(library: Library, options: RunnerOptions, resident: boolean): Manifest | Promise<Manifest> {
  const { manifest, loads } = library;
  const isDue = manifest?.broken.length && Date.now() - manifest.at > retryBrokenMs * 2 ** loads;
  if (resident && isDue) void reload(library, options);
  return manifest ?? reload(library, options);
}
