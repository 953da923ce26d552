// Collects the values that are secret for one session: from its environment, its project and the user's stores.
// They are only ever in memory. A file or folder that has not changed costs one stat.

import { basename } from "node:path";
import type { Env } from "../dirs.ts";
import { ancestors } from "../git/repo.ts";
import { within } from "../paths.ts";
import { residentCache } from "../resident.ts";
import { type Role, valuesOf } from "./file-values.ts";
import { type Candidates, listingOf, listingsUnder, maxFolders } from "./listings.ts";
import { isKeptOutOfGit } from "./local-settings.ts";
import { type KnownValue, type Search, searchFor } from "./search.ts";
import { secretsOfSetting } from "./settings.ts";
import { profilesIn, settingsFilesIn, storesOf } from "./user-files.ts";

export interface SecretSources {
  env: Env;
  home: string;
  cwd: string;
  /** The worktree's top, and the main checkout's. */
  root: string;
  mainRoot: string;
  /** The patterns of the files that the user calls secret, and the files that fit them. */
  patterns: readonly string[];
  declaredFiles(): string[];
  /** Names whose values are no secrets. */
  ignored: readonly string[];
}

/** Every call looks at the folders nearest to the top. `lookFurther` covers the rest. */
const nearFolders = 16;
const maxFarAgeMs = 60_000;
const maxRemembered = 5000;

type FarFiles = Candidates & { declared: string[] };

const farFiles = residentCache<FarFiles & { at: number }>("secrets.far-files", 50);

const localSettingsIn = (found: readonly Candidates[], sources: SecretSources): string[] =>
  found
    .flatMap(({ settings }) => settings)
    .filter((path) => isKeptOutOfGit(within(sources.root, path) ? sources.root : sources.mainRoot, path));

/** The project's secret files at any depth, as they were at most `maxAgeMs` ago. */
export function lookFurther(sources: SecretSources, maxAgeMs: number): FarFiles {
  const { root, home, patterns } = sources;
  const seen = farFiles(root, patterns.join("\0"), () => ({
    at: Number.NEGATIVE_INFINITY,
    suspects: [],
    settings: [],
    declared: [],
  }));
  if (performance.now() - seen.at >= maxAgeMs) {
    // A session that starts in a home folder or above it has no project to search.
    const all = within(root, home) ? [] : listingsUnder(root, maxFolders);
    seen.suspects = all.flatMap(({ suspects }) => suspects);
    seen.settings = localSettingsIn(all, sources);
    seen.declared = sources.declaredFiles();
    seen.at = performance.now();
  }
  return seen;
}

const variableValues = residentCache<KnownValue[]>("secrets.variables", 2000);
const remembered = residentCache<{ lists: WeakSet<KnownValue[]>; values: Map<string, KnownValue> }>(
  "secrets.remembered",
  50,
);

/** Each secret value, once. */
export function knownValues(sources: SecretSources): KnownValue[] {
  const { env, cwd, root, mainRoot, home, ignored } = sources;
  const far = lookFurther(sources, maxFarAgeMs);
  const around = cwd === root ? [] : ancestors(cwd).filter((folder) => within(root, folder));
  const near = [
    ...listingsUnder(root, within(root, home) ? 1 : nearFolders),
    ...[...around, ...(mainRoot === root ? [] : [mainRoot])].map(listingOf),
  ];
  const files: [Role, string[]][] = [
    ["profile", profilesIn(home)],
    ["declared", far.declared],
    ["settings", [...new Set([...localSettingsIn(near, sources), ...far.settings, ...settingsFilesIn(home)])]],
    ["suspect", [...new Set([...near, far].flatMap(({ suspects }) => suspects))]],
    ["store", storesOf(sources)],
  ];
  // A value stays secret when its file is changed or removed, perhaps by the very call that printed it.
  const memory = remembered(`${home}\0${root}`, sources.patterns.join("\0"), () => ({
    lists: new WeakSet(),
    values: new Map(),
  }));
  if (memory.values.size > maxRemembered) Object.assign(memory, { lists: new WeakSet(), values: new Map() });
  for (const [role, paths] of files)
    for (const path of paths) {
      const list = valuesOf(path, role, sources);
      if (memory.lists.has(list)) continue;
      memory.lists.add(list);
      for (const known of list.toReversed())
        if (!known.doubtful || !memory.values.has(known.value)) memory.values.set(known.value, known);
    }
  const all = new Map(memory.values);
  for (const name in env) {
    const value = env[name] ?? "";
    for (const known of variableValues(name, value, () => secretsOfSetting({ name, value }, false)))
      all.set(known.value, known);
  }
  const project = basename(mainRoot);
  return [...all.values()].filter(
    ({ name, value }) => value !== project && !ignored.includes(name.replace(/\.password$/, "")),
  );
}

const searches = residentCache<Search>("secrets.searches", 16);

/** The search for these values, which is built once for as long as they stay the same. */
export const searchOf = (values: readonly KnownValue[]): Search =>
  searches(values.map(({ name, value, doubtful }) => `${name}\0${value}\0${doubtful}`).join("\0"), "", () =>
    searchFor(values),
  );
