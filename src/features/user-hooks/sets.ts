import { symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Pin } from "../../config/trust.ts";
import type { Dirs } from "../../lib/dirs.ts";
import { attempt } from "../../lib/errors.ts";
import { listFolder, stampOf, statOf, writeAtomic } from "../../lib/fs/files.ts";
import { shortHash } from "../../lib/hash.ts";
import { resident } from "../../lib/resident.ts";
import { buildId } from "../../lib/self.ts";

/** The hook files of one folder, at one moment. */
export interface HookSet {
  scope: "user" | "project" | "file";
  /** Ours, for compiled code and for what is known of the hooks. It changes whenever they do. */
  home: string;
  /** Where the code is loaded from. */
  folder: string;
  /** The folder that the person knows. */
  shownAs: string;
  /** The files that may each export a hook. */
  files: string[];
  /** The text to put in `folder`, for a set that runs from a copy. */
  pin?: Pin;
}

const isScript = (name: string): boolean => /\.([cm]?[jt]s|json)$/i.test(name);
const isEntry = (name: string): boolean =>
  /^[^./][^/]*\.[cm]?[jt]s$/i.test(name) && !/\.(test|spec|d)\.\w+$/i.test(name);

const homeFor = (dirs: Dirs, ...identity: unknown[]): string =>
  join(dirs.state, "hooks", shortHash(JSON.stringify([buildId(), identity])));

const pinnedFiles = ({ files }: Pin): [string, string][] =>
  Object.entries(files).flatMap(([name, text]) =>
    name.startsWith("hooks/") ? [[name.slice("hooks/".length), text]] : [],
  );

const projectSets = resident("user-hooks.project-sets", () => new WeakMap<Pin, HookSet>());

/** What the person trusted, never the working copy. */
export function projectSet(pin: Pin, dirs: Dirs): HookSet {
  let set = projectSets().get(pin);
  if (!set) {
    const texts = pinnedFiles(pin);
    const home = homeFor(dirs, pin.project, texts);
    const files = texts.map(([name]) => name).filter(isEntry);
    set = { scope: "project", home, folder: join(home, "hooks"), shownAs: ".tenterhook/hooks", files, pin };
    projectSets().set(pin, set);
  }
  return set;
}

/** A folder with its scripts and subfolders. Their stamps also change when a file comes or goes. */
function pathsIn(folder: string, depth = 5): string[] {
  const names = listFolder(folder).filter((name) => name !== "node_modules" && !name.startsWith("."));
  const within = names.sort().flatMap((name) => {
    const path = join(folder, name);
    if (isScript(name)) return path;
    return depth && statOf(path)?.isDirectory() ? pathsIn(path, depth - 1) : [];
  });
  return [folder, ...within];
}

const userSets = resident(
  "user-hooks.user-sets",
  () => new Map<string, { paths: string[]; stamp: string; set: HookSet }>(),
);

export const lastUserSet = (dirs: Dirs): HookSet | undefined => userSets().get(dirs.config)?.set;

/** The user's own hooks need no trust, and run from where they are. */
export function userSet(dirs: Dirs): HookSet {
  const known = userSets().get(dirs.config);
  if (known && known.paths.map(stampOf).join() === known.stamp && known.set.home.startsWith(dirs.state))
    return known.set;
  const folder = join(dirs.config, "hooks");
  const paths = pathsIn(folder);
  const stamp = paths.map(stampOf).join();
  const files = paths.flatMap((path) => (dirname(path) === folder ? basename(path) : [])).filter(isEntry);
  const set: HookSet = { scope: "user", home: homeFor(dirs, folder, stamp), folder, shownAs: folder, files };
  userSets().set(dirs.config, { paths, stamp, set });
  return set;
}

/** One file that the person named. */
export function fileSet(file: string, dirs: Dirs): HookSet {
  const folder = dirname(file);
  return { scope: "file", home: homeFor(dirs, file), folder, shownAs: folder, files: [basename(file)] };
}

/** Writes out a pinned set, beside a link through which it finds the project's packages. */
export function writeCopy({ pin, home, folder }: HookSet): void {
  const done = join(home, "complete");
  if (!pin || statOf(done)) return;
  for (const [name, text] of pinnedFiles(pin)) writeAtomic(join(folder, name), text);
  attempt(() => symlinkSync(join(pin.project, "node_modules"), join(home, "node_modules"), "junction"));
  writeAtomic(done, "");
}
