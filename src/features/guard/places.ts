import { lstatSync } from "node:fs";
import { attempt } from "../../lib/errors.ts";
import { realPath } from "../../lib/fs/real-path.ts";
import { isAbsolutePath, isWindows, joinPath, pathWithin, resolvePath, slashed, within } from "../../lib/paths.ts";
import { residentCache } from "../../lib/resident.ts";
import { namesOutOf } from "../../lib/text/text.ts";
import { pathFits } from "../../lib/text/wildcards.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { exists, expandGlob, isGlob, splitGlob } from "../../shell/glob.ts";
import { trimSlash } from "../../shell/scope.ts";
import type { Effect } from "../../shell/types.ts";
import { fillUnknown, isKnown } from "../../shell/unknown.ts";

export type FileEffect = Effect<"read" | "write" | "delete">;

export { within };
export const real = (path: string): string => realPath(path);

const realFolders = residentCache<string>("guard.real-folders");

/** `real`, for the few folders that every verdict compares with. */
export const realFolder = (path: string): string => realFolders(path, String(Date.now() >> 10), () => real(path));

/** A file that an effect reaches. */
export interface Target {
  effect: FileEffect;
  /** As written, and with links followed. An unknown part has become a star. */
  written: string;
  path: string;
  /** The path is a pattern, and no file of that very name. */
  glob: boolean;
  /** The paths that it stands for: as written, with links followed, and what a pattern fits. */
  names(): string[];
}

export function targetOf(effect: FileEffect): Target {
  const written = trimSlash(fillUnknown(effect.path, "*"));
  const local = !effect.command.elsewhere && isAbsolutePath(written);
  const glob = isGlob(written) && !(local && exists(written));
  // Deleting a link leaves its target alone.
  const keepLink = effect.kind === "delete" && !effect.path.endsWith("/");
  const follow = (path: string): string => realPath(path, { keepLink });
  const { base, rest } = splitGlob(written);
  const path = !local ? written : glob ? joinPath(real(base), rest) : follow(written);
  let names: string[] | undefined;
  const expand = (): string[] => {
    const found = glob && local && (isKnown(effect.path) || effect.kind === "delete") ? expandGlob(path) : [];
    const isLink = (name: string): boolean => Boolean(attempt(() => lstatSync(name).isSymbolicLink()));
    return found.length ? [...found, ...found.slice(0, 500).filter(isLink).map(follow)] : [...new Set([path, written])];
  };
  return { effect, written, path, glob, names: () => (names ??= expand()) };
}

/** Whether the effect takes in all of a folder's content, and not only the folder's entry. */
export const isDeep = ({ effect, path }: Target): boolean => Boolean(effect.recursive) || path.endsWith("/**");

/** Whether the target is `path`, or a folder that it lies in and that is taken whole. */
export function covers(target: Target, path: string): boolean {
  if (!isAbsolutePath(target.path)) return false;
  const below = Boolean(target.effect.recursive);
  return target.glob
    ? pathFits(target.path, path, { below })
    : below
      ? within(target.path, path)
      : target.path === path;
}

/** The folder that a pattern such as `folder/*` empties, or else the path itself. */
export const emptied = (path: string): string =>
  slashed(path.replace(/(\/(\*{1,2}|\.\*|\*\.\*|\.\[[!^]\.\]\*|\.\?\?\*))+$/, "")) || "/";

const vital =
  /^(\/|~|(\/private)?\/(bin|boot|dev|etc|home|lib\w*|opt|proc|root|sbin|srv|sys|usr|var|mnt|media|Users|System|Library|Applications|Volumes|private)|\/(usr\/(s?bin|lib\w*|share|local)|var\/lib)|\/(home|Users)\/[^/]+|((\/mnt)?\/[a-z]:?|[a-z]:)(\/(windows(\/system32)?|users(\/[^/]+)?|program( files( \(x86\))?|data))?)?)$/i;

/** The machine, a user's home, or a folder that the system cannot do without. */
export function isVital(target: Target, { dirs }: Workspace): boolean {
  const folder = emptied(target.path);
  if (!target.effect.recursive && folder === target.path) return false;
  const home = realFolder(dirs.home);
  return vital.test(folder) || vital.test(emptied(target.written)) || within(folder, home) || covers(target, home);
}

const system =
  /^(\/private)?\/(etc|boot|s?bin|lib\w*|usr(?!\/(local|src)\b)|sys|proc|dev(?!\/shm\/)|var\/(lib|log|spool|db)|System|Library)(\/|$)|^(\/|\/mnt\/)?[a-z]:?\/(windows|program files( \(x86\))?)(\/|$)/i;

export const isSystem = (path: string): boolean => system.test(path);

const usualTemps = [
  "/tmp",
  "/var/tmp",
  "/private/tmp",
  "/private/var/tmp",
  "/var/folders",
  "/private/var/folders",
  "/dev/shm",
];

/** The temp folder that a path is in. A home or a project that lies in one is not temporary. */
export function tempAround(path: string, { env, dirs, project }: Workspace): string | undefined {
  const home = realFolder(dirs.home);
  const named = (isWindows ? env.TEMP : env.TMPDIR) ?? "";
  const own = isAbsolutePath(named) ? realFolder(resolvePath(named, ".")) : undefined;
  const temps = own && !within(own, home) && !vital.test(own) ? [own, ...usualTemps] : usualTemps;
  const kept = project.repo ? [home, project.root] : [home];
  return temps.find(
    (temp) =>
      within(temp, path) && !kept.some((folder) => folder !== temp && within(temp, folder) && within(folder, path)),
  );
}

/** A session that starts in a home or a system folder has no project. */
export function inProject(path: string, workspace: Workspace): boolean {
  const { root, repo } = workspace.project;
  if (!within(root, path) || vital.test(root) || within(root, realFolder(workspace.dirs.home))) return false;
  return Boolean(repo) || !(isSystem(root) || tempAround(root, workspace));
}

const regenerated =
  /(^|\/)(node_modules|bower_components|__pycache__|\.(venv|tox|nox|next|nuxt|svelte-kit|turbo|vite|parcel-cache|gradle|terraform|nyc_output|eslintcache|DS_Store|coverage|\w+_cache)|htmlcov|[^/]*\.(egg-info|py[co]|o|class|tsbuildinfo))(\/|$)/;
const scratch =
  /(^|\/)(dist|build|_build|out|target|obj|coverage|venv|vendor|Pods|DerivedData|\.?(cache|te?mp|scratch|output)|logs?|_site|test-results|playwright-report|nohup\.out)(\/|$)|\.(log|te?mp|bak|orig|rej|sw[op]|pid|out|prof|cpuprofile)$|~$/;

/** A name that only tools write to, and that they fill again. */
export const isRegenerated = (path: string): boolean => regenerated.test(path);

/** A name that is usual for build output or for throwaway files. */
export const isScratch = (path: string): boolean => regenerated.test(path) || scratch.test(path);

/** A path as a person would write it here. */
export function shown(path: string, { project, dirs }: Workspace): string {
  const home = realFolder(dirs.home);
  if (within(project.root, path) && !within(project.root, home))
    return pathWithin(project.root, path) || "the project's folder";
  return within(home, path) && home !== "/" ? `~${path.slice(home.length)}` : path;
}

export function listed(paths: readonly string[], workspace: Workspace): string {
  const names = paths.slice(0, 10).map((path) => shown(path, workspace));
  return namesOutOf(names, paths.length, "file");
}
