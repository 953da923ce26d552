import { attempt } from "../../../lib/errors.ts";
import { realPath } from "../../../lib/fs/real-path.ts";
import { findRepo } from "../../../lib/git/repo.ts";
import { isAbsolutePath, resolvePath, within } from "../../../lib/paths.ts";
import { type SecretKind, secretKind } from "../../../lib/secrets/paths.ts";
import { pathFits } from "../../../lib/text/wildcards.ts";
import type { Call, ShellCall } from "../../../sdk/call.ts";
import { isGlob, splitGlob } from "../../../shell/glob.ts";
import { fillUnknown, isKnown } from "../../../shell/unknown.ts";
import { limits } from "../limits.ts";
import { childOf, entryPath, namesIn, statsAt } from "../paths.ts";
import { rootsOf } from "../scan/sync.ts";
import { isFollowed, type Site } from "../site.ts";
import type { Store } from "../store/database.ts";
import { skippedAround } from "../store/entries.ts";
import { linkedFrom } from "./links.ts";
import type { Reach } from "./open-calls.ts";

const statsOf = (path: string): ReturnType<typeof statsAt> => attempt(() => statsAt(path));

/** All that a pattern fits now. One that reaches to any depth stands for the folder where that begins. Undefined if it fits too many. */
function expand(pattern: string): string[] | undefined {
  const { base, rest } = splitGlob(pattern);
  // A listed name is spelt as the disk has it, so only a link on the way needs resolving.
  const through = (path: string): string => (statsOf(path)?.isSymbolicLink() ? realPath(path) : path);
  let paths = [realPath(resolvePath("/", base))];
  for (const segment of rest.split("/")) {
    if (segment === "**") break;
    paths = paths
      .map(through)
      .flatMap((folder) =>
        (attempt(() => namesIn(folder)) ?? [])
          .filter((name) => pathFits(segment, name))
          .map((name) => childOf(folder, name)),
      );
    if (paths.length > limits.outsideFiles) return undefined;
  }
  return paths;
}

/** A write goes through a link, and some programs replace the link instead. */
const bothEnds = (path: string): string[] =>
  statsOf(path)?.isSymbolicLink() ? [entryPath(path), realPath(path)] : [realPath(path)];

interface Targets {
  written: string[];
  deleted: string[];
  globs: string[];
  /** Words that may be files which an unknown program changes. */
  mentioned: string[];
  /** The folders that programs run in. */
  folders: string[];
}

function targetsOfLine({ analysis: { commands, effects } }: ShellCall): Targets {
  const local = commands.filter(({ elsewhere, cwd }) => !elsewhere && isKnown(cwd));
  const targets: Targets = { written: [], deleted: [], globs: [], mentioned: [], folders: local.map(({ cwd }) => cwd) };
  const read = new Set(
    effects.flatMap(({ kind, path }: { kind: string; path?: string }) =>
      kind === "read" || kind === "run" ? path : [],
    ),
  );
  for (const effect of effects) {
    if (effect.kind === "discard" && isKnown(effect.path)) targets.folders.push(effect.path);
    if ((effect.kind !== "write" && effect.kind !== "delete") || effect.command.elsewhere) continue;
    const path = fillUnknown(effect.path, "*");
    if (!isAbsolutePath(path)) continue;
    if (isGlob(path) && !statsOf(path)) {
      const { base, rest } = splitGlob(path);
      // A pattern that is only a guess at an unknown word could be anything under a home folder.
      if (isKnown(effect.path) || !/^\*+(\/|$)/.test(rest))
        targets.globs.push(`${realPath(resolvePath("/", base))}/${rest}`);
    } else if (effect.kind === "delete")
      targets.deleted.push(path.endsWith("/") ? realPath(resolvePath("/", path)) : entryPath(resolvePath("/", path)));
    // Copying into a folder, or making one, leaves the rest of it alone.
    else if (effect.recursive || !statsOf(realPath(path))?.isDirectory())
      targets.written.push(...bothEnds(resolvePath("/", path)));
  }
  for (const { args, cwd } of local) {
    const words = args.slice(0, 200).map((arg) => arg.replace(/^-*[\w-]+=/, ""));
    const paths = words.filter((word) => word.length < 1024 && word[0] !== "-").map((word) => resolvePath(cwd, word));
    targets.mentioned.push(...paths.filter((path) => !read.has(path)));
  }
  return targets;
}

function targetsOf(call: Call, { dirs }: Site): Targets {
  if (call.kind === "shell") return targetsOfLine(call);
  const none: Targets = { written: [], deleted: [], globs: [], mentioned: [], folders: [] };
  if (call.kind === "write")
    return { ...none, written: call.paths.flatMap((path) => bothEnds(resolvePath("/", path))) };
  const texts = Object.values(call.input)
    .flat()
    .filter((value) => typeof value === "string");
  const words = texts.filter((text) => text.length < 1024).map((text) => text.replace(/^~(?=\/)/, dirs.home));
  return { ...none, mentioned: words.filter((word) => isAbsolutePath(word)) };
}

const systemFile = /^(\/private)?\/(dev|proc|sys|usr|s?bin|lib\w*|nix|System)\//;

/** Unpacking into a home or a temp folder is no reason to copy all of it. */
const isTooWide = (path: string, site: Site): boolean =>
  statsOf(path)?.isDirectory() === true && !isFollowed({ ...site, project: { root: path, key: path } });

/** A key that a program is only pointed at is not copied. A secret file of the kind `except` is. */
function isWorthSaving(path: string, { dirs }: Site, except?: SecretKind): boolean {
  const stats = statsOf(path);
  if (!stats?.isFile() || stats.size > limits.mentionedFile || systemFile.test(path)) return false;
  return [undefined, except].includes(secretKind(path, dirs.home));
}

/** A SQLite database's log, if the file has one. */
const logOf = (path: string): string[] => (statsOf(`${path}-wal`) ? [`${path}-wal`] : []);

/** The files outside these roots that a program would write by a path inside them. */
export const linkedFiles = (store: Store, site: Site, roots: readonly string[]): string[] =>
  linkedFrom(store, roots).flatMap((path) => (isWorthSaving(path, site, "env") ? [path, ...logOf(path)] : []));

/** What a call may change. `roots` are those of its own worktree. */
export function reachOf(store: Store, site: Site, call: Call, own: readonly string[]): Reach {
  const { written, deleted, globs, mentioned, folders } = targetsOf(call, site);
  const roots = new Set(own);
  const isInRoots = (path: string): boolean => [...roots].some((root) => within(root, path));
  for (const folder of new Set(folders)) {
    const repo = folder === site.project.root ? undefined : findRepo(realPath(resolvePath("/", folder)));
    if (!repo || (isInRoots(repo.root) && repo.mainRoot === repo.root)) continue;
    for (const root of rootsOf({ ...site, project: { root: repo.root, repo, key: repo.mainRoot } })) roots.add(root);
  }
  const outside = [...new Set(mentioned)]
    .flatMap((path) => (statsOf(path) ? realPath(path) : []))
    .filter((path) => !isInRoots(path));
  const outsideGlobs = globs.filter((glob) => !isInRoots(resolvePath("/", splitGlob(glob).base)));
  const fitting = new Map(outsideGlobs.map((glob) => [glob, expand(glob)]));
  const saved = [
    ...[...fitting.values()].flatMap((paths) => paths ?? []),
    ...written,
    ...deleted.filter((path) => skippedAround(store, path) !== "x rebuildable"),
    ...outside.filter((path) => isWorthSaving(path, site)),
  ].filter((path) => !/^\/(dev|proc|sys)\//.test(path) && (isInRoots(path) || !isTooWide(path, site)));
  const logs = saved.flatMap((path) => (isInRoots(path) ? [] : logOf(path)));
  return {
    roots: [...roots],
    runsPrograms: call.kind !== "write",
    named: [...new Set([...written, ...deleted])],
    globs,
    expanded: outsideGlobs.filter((glob) => fitting.get(glob)),
    saved: [...new Set([...saved, ...logs])],
  };
}

/** What a call's patterns fit now, outside its roots, and did not fit before it. */
export function createdBy({ saved, expanded }: Reach): string[] {
  const before = new Set(saved);
  return expanded.flatMap((glob) => expand(glob) ?? []).filter((path) => !before.has(path));
}
