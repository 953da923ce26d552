// A check in a scratch copy, or in a linked worktree, must find the code that lies there. The session's search paths and
// Python's editable installs lead to the user's own checkout.

import { delimiter, dirname, isAbsolute, join } from "node:path";
import type { Env } from "../../../lib/dirs.ts";
import { attempt } from "../../../lib/errors.ts";
import { listFolder, readText, statOf } from "../../../lib/fs/files.ts";
import { pathWithin } from "../../../lib/paths.ts";
import { foldersOf, packageFolders, sitePackagesOf } from "../changes/dependencies.ts";
import type { Gate } from "../config.ts";
import type { Site } from "../gates.ts";

/** The folders that editable installs import from. A `.pth` file lists them, and a finder names the packages in them. */
function editableFolders(sitePackages: string): string[] {
  const files = listFolder(sitePackages).filter((name) => /\.pth$|editable.*\.py$/.test(name));
  return files.flatMap((name) => {
    const text = attempt(() => readText(join(sitePackages, name))) ?? "";
    if (name.endsWith(".pth")) return text.split(/\r?\n/).filter(isAbsolute);
    const mapped = (text.match(/^MAPPING\b.*|.*\.map_module\(.*/gm) ?? []).join().split("'");
    return mapped.filter(isAbsolute).map((path) => dirname(path.replace(/.__init__\.py$/, "")));
  });
}

/** Where a Python project's code usually lies, for an install in an environment that cannot be found. */
const usualFolders = (top: string): string[] =>
  ["pyproject.toml", "setup.py"].some((name) => statOf(join(top, name)))
    ? [top, ...(statOf(join(top, "src/__init__.py")) ? [] : [join(top, "src")])]
    : [];

const checkoutsOf = ({ project }: Site): string[] => [...new Set([project.root, project.key])];

/** What stands in `root` for an absolute path in the user's checkout, if anything does. */
function movedTo(root: string, site: Site, path: string): string | undefined {
  const [inner] = isAbsolute(path) ? checkoutsOf(site).flatMap((checkout) => pathWithin(checkout, path) ?? []) : [];
  return inner !== undefined && statOf(join(root, inner)) ? join(root, inner) : undefined;
}

/** A command that names the checkout by an absolute path, for a run in `root`. That path must need no quotes. */
export function movedCommand(site: Site, command: string, root: string): string {
  if (root === site.project.key || /[^\w./:@+-]/.test(root)) return command;
  return command.replace(/(?<![\w./~}-])\/[\w./@+-]+/g, (path) => movedTo(root, site, path) ?? path);
}

/** The search paths for a run of `gate` in `root`, which is not the main checkout. */
export function searchPaths(site: Site, gate: Gate, root: string): Env {
  const { env, project } = site;
  const checkouts = checkoutsOf(site);
  const moved = (path: string): string[] => [movedTo(root, site, path) ?? []].flat();
  const entriesOf = (name: string): string[] => env[name]?.split(delimiter) ?? [];
  const folders = foldersOf(gate);
  const prefixes = [
    ...checkouts.flatMap((checkout) => packageFolders(checkout, folders).map((folder) => join(checkout, folder))),
    ...entriesOf("PATH").map(dirname),
  ];
  const editable = [...new Set(prefixes)].flatMap(sitePackagesOf).flatMap(editableFolders).flatMap(moved);
  const guessed = root === project.root ? [] : folders.flatMap((folder) => usualFolders(join(root, folder)));
  const list = (name: string, more: string[] = []): Env => {
    const entries = [...entriesOf(name).map((path) => moved(path)[0] ?? path), ...more];
    return entries.length ? { [name]: entries.join(delimiter) } : {};
  };
  return {
    ...list("PATH"),
    ...list("NODE_PATH"),
    ...list("CLAUDE_PROJECT_DIR"),
    ...list("PYTHONPATH", editable.length ? editable : guessed),
  };
}
