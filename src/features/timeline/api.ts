import { lazy } from "../../lib/memo.ts";

export { counts, type FileChange, isThrowaway, type OwnChange, type RefMove } from "./change.ts";
export { isFollowed, type Moment, type Site, type Who } from "./site.ts";
export { onlyLooks } from "./steps/looks.ts";
export type { Version } from "./store/version.ts";

type Async = (...args: never[]) => Promise<unknown>;

/** Stands in for a module's function, and loads the module on the first call. */
const from = <Name extends string, Module extends Record<Name, Async>>(
  load: () => Promise<Module>,
  name: Name,
): Module[Name] => (async (...args: never[]) => (await load())[name](...args)) as Module[Name];

const worktree = lazy(() => import("./read/worktree.ts"));
const actors = lazy(() => import("./read/actors.ts"));
const diff = lazy(() => import("./read/diff.ts"));
const history = lazy(() => import("./read/history.ts"));
const coverage = lazy(() => import("./read/coverage.ts"));
const undo = lazy(() => import("./undo/choose.ts"));

// Each read of a worktree first brings the log up to date. It rejects where `isFollowed` is false.

/** The present moment. With `scan`, every file is looked at and no notice is trusted. */
export const now = from(worktree, "now");

/** The same for the same content, committed or not, in any worktree. It covers the files that `counts` picks. */
export const contentId = from(worktree, "contentId");

/** What differs between two moments, whoever changed it. The second is now, by default. */
export const changedBetween = from(worktree, "changedBetween");

export const versionAt = from(worktree, "versionAt");

/** The rebuildable folders that are there now, such as `node_modules`. */
export const skippedFolders = from(worktree, "skippedFolders");

/** Writes the worktree as it was at a moment into an empty folder, without `.git` and the rebuildable folders. */
export const writeTree = from(worktree, "writeTree");

/** When a session first came to the worktree. */
export const sessionStart = from(actors, "sessionStart");

/** When a session got its newest prompt. */
export const turnStart = from(actors, "turnStart");

/** What an actor has changed in the worktree, without what a pull, merge, rebase, checkout or reset brought in. */
export const changesBy = from(actors, "changesBy");

/** The tops of the worktrees in which an actor has changed something. Some may be gone. */
export const worktreesOf = from(actors, "worktreesOf");

/** How an actor has moved the repository's branches, tags and stash. */
export const refMovesBy = from(actors, "refMovesBy");

/** The files that an actor's calls named, and really wrote. */
export const namedWritesBy = from(actors, "namedWritesBy");

/** The newest session whose changes to the worktree still stand. */
export const lastSessionIn = from(actors, "lastSessionIn");

/** Those of the absolute paths in which all that is not committed is the actor's own work. */
export const ownWork = from(
  lazy(() => import("./read/own-work.ts")),
  "ownWork",
);

/** Saves these absolute paths now, and gives what could not be saved. Rebuildable folders are not listed. */
export const uncovered = from(coverage, "uncovered");

/** A file's bytes, or a link's target. Undefined if they are not kept. */
export const contentOf = from(diff, "contentOf");

export const diffstat = from(diff, "diffstat");

/** Content is given as it is, secrets included. */
export const unifiedDiff = from(diff, "unifiedDiff");

export const listSteps = from(history, "listSteps");

export const changesOfStep = from(
  lazy(() => import("./read/step-changes.ts")),
  "changesOfStep",
);

/** Touches nothing, and gives `done: false`, if a file has changed since and `force` is not set. */
export const undoStep = from(undo, "undoStep");

export const recordStep = from(undo, "recordStep");
