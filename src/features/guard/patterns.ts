import { posix } from "node:path";
import type { Workspace } from "../../sdk/feature.ts";
import { expandGlob, pathFits } from "../../shell/glob.ts";
import { covers, isDeep, realFolder, type Target } from "./places.ts";

const maxChoices = 64;

function withoutBraces(pattern: string): string[] {
  const [, before = "", choices, after = ""] = pattern.match(/^([^{]*)\{([^{}]*,[^{}]*)\}(.*)$/s) ?? [];
  if (choices === undefined) return [pattern];
  const rests = withoutBraces(after);
  return choices
    .split(",")
    .flatMap((choice) => rests.map((rest) => before + choice + rest))
    .slice(0, maxChoices);
}

/** A user's path pattern as absolute globs. As in .gitignore, one with no slash inside fits at any depth. */
function globsOf(pattern: string, { project, dirs }: Workspace): string[] {
  const literal = (folder: string): string => folder.replace(/[*?[]/g, "[$&]");
  const root = literal(project.root);
  return withoutBraces(pattern.replaceAll("\\", "/")).flatMap((each) => {
    if (each.startsWith("~/")) return literal(realFolder(dirs.home)) + each.slice(1);
    if (each.startsWith("/")) return [each, root + each];
    return posix.join(root, /\/./.test(each) ? "" : "**", each);
  });
}

/** Tells whether a path fits one of a user's patterns, or lies in a folder that does. */
export function pathMatcher(patterns: readonly string[], workspace: Workspace): (path: string) => boolean {
  const globs = patterns.flatMap((pattern) => globsOf(pattern, workspace));
  return (path) => globs.some((glob) => pathFits(glob, path, { below: true, hiddenToo: true }));
}

/** The files that fit a user's patterns now. */
export const filesFitting = (patterns: readonly string[], workspace: Workspace): string[] =>
  patterns.flatMap((pattern) => globsOf(pattern, workspace)).flatMap(expandGlob);

/** A path that fits the patterns and that the target reaches: itself, or a file in a folder that it takes whole. */
export function reached(patterns: readonly string[], target: Target, workspace: Workspace): string | undefined {
  if (!patterns.length || target.effect.command.elsewhere) return undefined;
  const named = target.names().find(pathMatcher(patterns, workspace));
  if (named || target.effect.kind === "read" || !isDeep(target)) return named;
  return filesFitting(patterns, workspace).find((path) => covers(target, path));
}
