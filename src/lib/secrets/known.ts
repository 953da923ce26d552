// Collects the values that are secret for one session: from its environment, its project and the user's stores.
// They are only ever in memory. A file or folder that has not changed costs one stat.

import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { allFacts } from "../../hosts/facts.ts";
import type { Env } from "../dirs.ts";
import { attempt } from "../errors.ts";
import { readText, stampOf, statOf } from "../fs/files.ts";
import { ancestors } from "../git/repo.ts";
import { crypto } from "../hash.ts";
import { joinPath, pathWithin, resolvePath, within } from "../paths.ts";
import { residentCache } from "../resident.ts";
import { isKeptOutOfGit, isSettingsName, secretsOfLocalSettings } from "./local-settings.ts";
import { isTestPath, mayBeSecret, secretKind } from "./paths.ts";
import { type KnownValue, type Search, searchFor } from "./search.ts";
import { secretsOfFile, secretsOfProfile, secretsOfSetting } from "./settings.ts";
import { appStores, homeSettings, homeStores, movedStores, settingsFolders, shellProfiles } from "./stores.ts";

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

const maxFileBytes = 2 ** 20;
/** Every call looks at the folders nearest to the top. `lookFurther` covers the rest. */
const nearFolders = 16;
const maxFolders = 2000;
const maxFarAgeMs = 60_000;
const maxRemembered = 5000;

const notSearched =
  /^(\.(git|venv|tox|next|cache|terraform|gradle)|node_modules|venv|vendor|target|dist|build|__pycache__|Pods)$/;

interface Candidates {
  /** Files whose name says that they may be there to hold secrets. */
  suspects: string[];
  settings: string[];
}

interface Listing extends Candidates {
  names: Set<string>;
  folders: string[];
}

const listings = residentCache<Listing>("secrets.listings", 3 * maxFolders);

const listingOf = (folder: string): Listing =>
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

function listingsUnder(top: string, limit: number): Listing[] {
  const folders = [top];
  const found: Listing[] = [];
  for (let at = 0; at < Math.min(folders.length, limit); at++) {
    const listing = listingOf(folders[at] ?? top);
    if (folders.length < limit) folders.push(...listing.folders);
    found.push(listing);
  }
  return found;
}

type FarFiles = Candidates & { declared: string[] };

const farFiles = residentCache<FarFiles & { at: number }>("secrets.far-files", 50);

/** Those of a program's settings files that hold secrets. */
const secretSettingsIn = (found: readonly Candidates[], sources: SecretSources): string[] =>
  found
    .flatMap(({ settings }) => settings)
    .filter((path) => valuesOf(path, "settings", sources).length)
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
    seen.settings = secretSettingsIn(all, sources);
    seen.declared = sources.declaredFiles();
    seen.at = performance.now();
  }
  return seen;
}

interface PathTree extends Map<string, PathTree> {}

function treeOf(paths: readonly string[]): PathTree {
  const top: PathTree = new Map();
  for (const path of paths)
    path.split("/").reduce((tree, name) => tree.get(name) ?? (tree.set(name, new Map()).get(name) as PathTree), top);
  return top;
}

const appTree = treeOf(appStores);
const profileTree = treeOf(shellProfiles);
const settingsTree = treeOf(homeSettings);
const homeTree = treeOf([
  ...homeStores,
  ...allFacts.flatMap(({ credentials }) => credentials),
  ...settingsFolders.flatMap((folder) => appStores.map((store) => `${folder}/${store}`)),
]);

/** Those of a tree's files that exist. A folder that is missing rules out all below it. */
function existing(folder: string, tree: PathTree): string[] {
  const { names } = listingOf(folder);
  const found: string[] = [];
  for (const [name, below] of tree)
    if (names.has(name))
      found.push(...(below.size ? existing(joinPath(folder, name), below) : [joinPath(folder, name)]));
  return found;
}

function storesOf({ env, home, cwd }: SecretSources): string[] {
  const moved = Object.entries(movedStores).flatMap(([variable, name]) =>
    env[variable] ? resolvePath(resolvePath(cwd, env[variable]), name) : [],
  );
  const logins = allFacts.flatMap(({ userFolder: { variable }, credentials }) => {
    const folder = variable && env[variable];
    return folder ? credentials.map((path) => resolvePath(resolvePath(cwd, folder), basename(path))) : [];
  });
  const folders = [env.XDG_CONFIG_HOME, env.XDG_DATA_HOME, env.APPDATA, env.LOCALAPPDATA];
  const keys = listingOf(home).names.has(".ssh") ? [...listingOf(joinPath(home, ".ssh")).names] : [];
  return [
    ...existing(home, homeTree),
    ...folders.flatMap((folder) => (folder ? existing(resolvePath(cwd, folder), appTree) : [])),
    ...moved,
    ...logins,
    ...keys
      .filter((name) => !/\.pub$|^(known_hosts|authorized_keys|config)/.test(name))
      .map((name) => joinPath(home, ".ssh", name)),
  ];
}

const fileValues = residentCache<KnownValue[]>("secrets.files", 3 * maxFolders);

/** A private key holds its public key, which certificates repeat. Tells whether a line of the key is only that. */
function publicPartsOf(path: string, text: string): (line: string) => boolean {
  if (!text.includes("PRIVATE KEY")) return () => false;
  const openSsh = attempt(() => readText(`${path}.pub`)) ?? "";
  const der = attempt(() => crypto().createPublicKey(text).export({ type: "spki", format: "der" }));
  return (line) => openSsh.includes(line) || Boolean(der?.includes(Buffer.from(line, "base64").subarray(-32)));
}

type Role = "store" | "suspect" | "declared" | "settings" | "profile";

function readValues(path: string, role: Role, { home, root }: SecretSources): KnownValue[] {
  const stats = statOf(path);
  const kind = role === "suspect" ? secretKind(path) : role;
  // An env file can be a named pipe, which a read would wait on.
  if (!kind || !stats?.isFile() || stats.size > maxFileBytes) return [];
  // PowerShell writes UTF-16, whose ASCII reads as it should once the zeros and the byte order mark are gone.
  const text = (attempt(() => readText(path)) ?? "").replace(/^\uFFFD+|\0/g, "");
  if (role === "profile") return secretsOfProfile(text);
  const inHome = pathWithin(home, path);
  const shown = (role !== "store" && pathWithin(root, path)) || (inHome ? `~/${inHome}` : basename(path));
  const doubtful = (role === "suspect" || role === "settings") && isTestPath(shown);
  const named = kind === "env" || kind === "declared";
  const isPublic = publicPartsOf(path, text);
  return (role === "settings" ? secretsOfLocalSettings(text) : secretsOfFile(text, named))
    .filter(({ value }) => !isPublic(value))
    .map((known) => ({ ...known, doubtful, name: (named && known.name) || shown }));
}

const valuesOf = (path: string, role: Role, sources: SecretSources): KnownValue[] =>
  fileValues(`${role}\0${sources.root}\0${path}`, stampOf(path), () => readValues(path, role, sources));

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
    ["profile", existing(home, profileTree)],
    ["declared", far.declared],
    ["settings", [...new Set([...secretSettingsIn(near, sources), ...far.settings, ...existing(home, settingsTree)])]],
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
