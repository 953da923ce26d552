import { lstatSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../../lib/errors.ts";
import { listFolder, statOf } from "../../../lib/fs/files.ts";
import { shortHash } from "../../../lib/hash.ts";
import type { Gate } from "../config.ts";

/** Whether a folder holds installed packages: npm's, a Python environment's or Composer's. */
export const holdsPackages = (folder: string, name: string): boolean =>
  name === "node_modules" ||
  (/env/i.test(name) && statOf(join(folder, "pyvenv.cfg")) !== undefined) ||
  (name === "vendor" && statOf(join(folder, "autoload.php")) !== undefined);

/** The folders that a gate runs in, as far as its own line shows them. */
export const foldersOf = ({ dir = "", run = "" }: Gate): string[] => [
  dir,
  ...[...run.matchAll(/(?:\bcd|--prefix|--dir| -C)[ =]["']?(\w[\w./-]*)/g)].map(([, folder = ""]) => join(dir, folder)),
];

/** Those at the top of a worktree, and at the top of the folders that gates run in, by path from the top. */
export const packageFolders = (root: string, dirs: string[]): string[] =>
  [...new Set(["", ...dirs])].flatMap((dir) =>
    listFolder(join(root, dir)).flatMap((name) => (holdsPackages(join(root, dir, name), name) ? join(dir, name) : [])),
  );

/** Tools keep their caches among the packages, under names that start with a dot. */
function stampsIn(folder: string): string[] {
  return listFolder(folder)
    .filter((name) => !/^(\.|__pycache__$)/.test(name))
    .flatMap((name) => {
      const path = join(folder, name);
      if (name.startsWith("@")) return stampsIn(path);
      // A Python package's folder changes when it is first imported. Its installed version is in a name beside it.
      const stats = folder.endsWith("site-packages") ? undefined : attempt(() => lstatSync(path));
      return `${path} ${stats?.ino} ${stats?.mtimeMs}`;
    });
}

/** Where a Python environment, or any other prefix, may keep its packages. */
export const sitePackagesOf = (prefix: string): string[] =>
  [
    ...listFolder(join(prefix, "lib"))
      .filter((name) => /^(python|pypy)/.test(name))
      .map((python) => join("lib", python)),
    "Lib",
  ].map((lib) => join(prefix, lib, "site-packages"));

/** Changes when a package is installed, replaced or removed. */
export function packagesStamp(root: string, folders: string[]): string {
  const lists = folders.flatMap((name) => {
    const folder = join(root, name);
    return statOf(join(folder, "pyvenv.cfg")) ? sitePackagesOf(folder) : folder;
  });
  return shortHash([...folders, ...lists.flatMap(stampsIn)].join("\n"));
}
