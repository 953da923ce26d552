import { dirname } from "node:path";
import ignore, { type Ignore } from "ignore";
import { attempt } from "../errors.ts";
import { readText, stampOf } from "../fs/files.ts";
import { joinPath, pathWithin, within } from "../paths.ts";
import { residentCache } from "../resident.ts";
import { ancestors } from "./repo.ts";

const matchers = residentCache<Ignore>("git.ignore-files", 500);

const matcherOf = (file: string): Ignore =>
  matchers(file, stampOf(file), () =>
    ignore({ ignorecase: false, allowRelativePaths: true }).add(attempt(() => readText(file)) ?? ""),
  );

/** Whether the `.gitignore` files of a worktree name a path. It starts no git, so the user's own excludes do not count. */
export function isInGitignore(root: string, path: string, isFolder = false): boolean {
  for (const folder of ancestors(dirname(path)).filter((each) => within(root, each))) {
    const name = `${pathWithin(folder, path)}${isFolder ? "/" : ""}`;
    const { ignored, unignored } = matcherOf(joinPath(folder, ".gitignore")).test(name);
    if (ignored || unignored) return ignored;
  }
  return false;
}
