// Which of the files that stores.ts lists this user has.

import { basename } from "node:path";
import { allFacts } from "../../hosts/facts.ts";
import type { Env } from "../dirs.ts";
import { joinPath, resolvePath } from "../paths.ts";
import { listingOf } from "./listings.ts";
import { appStores, homeSettings, homeStores, movedStores, settingsFolders, shellProfiles } from "./stores.ts";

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

export const profilesIn = (home: string): string[] => existing(home, profileTree);

export const settingsFilesIn = (home: string): string[] => existing(home, settingsTree);

export function storesOf({ env, home, cwd }: { env: Env; home: string; cwd: string }): string[] {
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
