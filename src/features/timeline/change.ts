import { posix } from "node:path";
import type { Moment } from "./site.ts";
import type { Version } from "./store/version.ts";

/** How a file or a link differs between two moments. */
export interface FileChange {
  /** From the top of the worktree, with slashes. */
  path: string;
  before?: Version;
  after?: Version;
  /** Git ignores it. */
  ignored: boolean;
}

/** `before` is what the actor first found, and `after` is what is there now. */
export interface OwnChange extends FileChange {
  /** Someone else has changed it since the actor first did, or another actor may have made the change. */
  shared: boolean;
  /** How many of the actor's changes to it came in the middle of a long call, and so may be the person's saves. */
  inDoubt: "none" | "some" | "all";
  /** Of the actor's newest change to it. */
  last: Moment;
}

export interface RefMove {
  /** Such as `refs/heads/main`. `refs/stash` has a move for each entry that was added or dropped. */
  ref: string;
  before?: string;
  after?: string;
  /** Commits were made on it, as against pulled, merged or checked out. */
  committed: boolean;
  /** Just before the step that first moved it. */
  moment: Moment;
}

const envFile = /^\.env([._-].*)?$|.\.env$|^\.(dev\.vars|envrc|flaskenv)$/;

/** Whether a file is a part of a worktree's content: git does not ignore it, or it is an env file. */
export const counts = ({ path, ignored }: Pick<FileChange, "path" | "ignored">): boolean =>
  !ignored || envFile.test(posix.basename(path));

const throwaway =
  /(^|\/)(dist|build|_build|target|coverage|htmlcov|\.?(cache|te?mp)|test-results|playwright-report|\.DS_Store|\.coverage|\.eslintcache)(\/|$)|\.(log|te?mp|pid|o|class|py[co]|tsbuildinfo|sw[op]|map)$/;

/** Whether a path from the top of a worktree looks like what tools write and rewrite as a matter of course. */
export const isThrowaway = (path: string): boolean => throwaway.test(path);
