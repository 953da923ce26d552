import { posix } from "node:path";
import { ignoresCase } from "../../lib/fs/real-path.ts";
import { foldName, isAbsolutePath, joinPath, slashed } from "../../lib/paths.ts";
import { resident } from "../../lib/resident.ts";
import { textIndex } from "../../lib/text/text-index.ts";
import { choicesOf, pathFits } from "../../lib/text/wildcards.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { entriesUnder, expandGlob, splitGlob, unsearched } from "../../shell/glob.ts";
import { isDeep, realFolder, type Target } from "./places.ts";

/** A user's path pattern as absolute globs. As in .gitignore, one with no slash inside fits at any depth. */
function globsOf(pattern: string, { project, dirs }: Pick<Workspace, "project" | "dirs">): string[] {
  const literal = (folder: string): string => folder.replace(/[*?[]/g, "[$&]");
  const root = literal(project.root);
  return choicesOf(pattern.replaceAll("\\", "/")).flatMap((each) => {
    if (each.startsWith("~/")) return literal(realFolder(dirs.home)) + each.slice(1);
    if (each.startsWith("/")) return [each, root + each];
    if (isAbsolutePath(each)) return slashed(each);
    return joinPath(root, /\/./.test(each) ? "" : "**", each);
  });
}

/** Finds the entries, such as rules, whose path patterns a path fits. The time hardly grows with their number. */
export interface PathIndex<T> {
  /** Those that fit the path, or a folder that it lies in. */
  at(path: string): T[];
  /** Each with a path that the target reaches: itself, or a file in a folder that it takes whole. */
  reachedBy(target: Target): Map<T, string>;
}

const maxFolders = 1000;

function buildIndex<T>(
  entries: readonly T[],
  patternsOf: (entry: T) => readonly string[],
  workspace: Workspace,
): PathIndex<T> {
  const { root } = workspace.project;
  const fold = ignoresCase(root) ? foldName : (path: string): string => path.normalize("NFC");
  const globs = entries.flatMap((entry) =>
    patternsOf(entry).flatMap((pattern) =>
      globsOf(pattern, workspace).map((glob) => ({ entry, glob, folded: fold(glob) })),
    ),
  );
  const candidates = textIndex(globs, ({ glob }) =>
    fold(glob.startsWith(`${root}/`) ? glob.slice(root.length) : glob)
      .replace(/[!@+]?[[(].*[\])]/s, "*")
      .split(/\/*\*+\/*|\?|\/+$|\/\/+/),
  );
  const at = (path: string): T[] =>
    candidates(fold(path))
      .filter(({ folded }) => pathFits(folded, fold(path), { below: true, hiddenToo: true }))
      .map(({ entry }) => entry);
  // A pattern that starts inside a folder is looked for there, however deep that is.
  const startingIn = new Map<string, string[]>();
  for (const { glob } of globs)
    for (let folder = fold(splitGlob(glob).base); folder.length > 1; folder = posix.dirname(folder))
      if (!startingIn.get(folder)?.push(glob)) startingIn.set(folder, [glob]);
  const isInstalled = (folder: string): boolean =>
    folder
      .replace(root, "")
      .split("/")
      .some((name) => unsearched.has(name));
  const inside = (folder: string): string[] => [
    ...(isInstalled(folder) ? [] : entriesUnder(folder, maxFolders).map(({ path }) => path)),
    ...(startingIn.get(fold(folder)) ?? []).slice(0, 200).flatMap(expandGlob),
  ];
  return {
    at,
    reachedBy(target) {
      const found = new Map<T, string>();
      if (!globs.length || target.effect.command.elsewhere) return found;
      const names = target.names();
      const goesIn = target.effect.kind !== "read" && isDeep(target) && !target.path.endsWith("/**");
      for (const path of goesIn ? [...names, ...names.flatMap(inside)] : names)
        for (const entry of at(path)) if (!found.has(entry)) found.set(entry, path);
      return found;
    },
  };
}

const indexes = resident(
  "guard.path-indexes",
  () => new WeakMap<object, { place: string; index: PathIndex<unknown> }>(),
);

/** The index is kept for as long as the config that holds `entries` is. */
export function pathIndex<T>(
  entries: readonly T[],
  patternsOf: (entry: T) => readonly string[],
  workspace: Workspace,
): PathIndex<T> {
  const place = `${workspace.project.root}\0${workspace.dirs.home}`;
  if (indexes().get(entries)?.place !== place)
    indexes().set(entries, { place, index: buildIndex(entries, patternsOf, workspace) });
  return indexes().get(entries)?.index as PathIndex<T>;
}

const indexOf = (patterns: readonly string[], workspace: Workspace): PathIndex<string> =>
  pathIndex(patterns, (pattern) => [pattern], workspace);

/** Tells whether a path fits one of a user's patterns, or lies in a folder that does. */
export function pathMatcher(patterns: readonly string[], workspace: Workspace): (path: string) => boolean {
  const { at } = indexOf(patterns, workspace);
  return (path) => at(path).length > 0;
}

/** The files that fit a user's patterns now. */
export const filesFitting = (patterns: readonly string[], workspace: Pick<Workspace, "project" | "dirs">): string[] =>
  patterns.flatMap((pattern) => globsOf(pattern, workspace)).flatMap(expandGlob);

/** A path that fits the patterns and that the target reaches. */
export const reached = (patterns: readonly string[], target: Target, workspace: Workspace): string | undefined =>
  patterns.length ? [...indexOf(patterns, workspace).reachedBy(target).values()][0] : undefined;
