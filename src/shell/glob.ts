import { type Dirent, lstatSync, readdirSync } from "node:fs";
import { attempt } from "../lib/errors.ts";
import { slashed } from "../lib/paths.ts";
import { nameFits, pathFits } from "../lib/text/wildcards.ts";

export const isGlob = (path: string): boolean => /[*?[]|[!@+]\(/.test(path);

/** The folder above a pattern's first wildcard, and the rest of the pattern. */
export function splitGlob(pattern: string): { base: string; rest: string } {
  const segments = pattern.split("/");
  const first = segments.findIndex(isGlob);
  if (first < 0) return { base: pattern, rest: "" };
  return { base: slashed(segments.slice(0, first).join("/")) || "/", rest: segments.slice(first).join("/") };
}

export const entriesOf = (folder: string): Dirent[] =>
  attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [];

export const exists = (path: string): boolean => Boolean(attempt(() => lstatSync(path, { throwIfNoEntry: false })));

export const unsearched = new Set([
  ".git",
  "node_modules",
  ".venv",
  "venv",
  "target",
  "__pycache__",
  ".cache",
  "proc",
  "sys",
]);

/** What is under a folder, nearest first, from at most `maxFolders` folders, and none of installed packages. */
export function entriesUnder(top: string, maxFolders: number): { path: string; entry: Dirent }[] {
  const folders = [top.replace(/\/$/, "")];
  const found: { path: string; entry: Dirent }[] = [];
  for (let at = 0; at < Math.min(folders.length, maxFolders) && found.length < 20 * maxFolders; at++) {
    for (const entry of entriesOf(`${folders[at]}/`)) {
      const path = `${folders[at]}/${entry.name}`;
      found.push({ path, entry });
      if (entry.isDirectory() && !unsearched.has(entry.name)) folders.push(path);
    }
  }
  return found;
}

/** The paths that fit an absolute pattern now. */
export function expandGlob(pattern: string): string[] {
  const { base, rest } = splitGlob(pattern);
  const segments = rest.split("/").filter(Boolean);
  let paths = [base === "/" && !rest ? base : base.replace(/\/$/, "")];
  for (const segment of segments) {
    if (segment === "**") {
      const under = paths.slice(0, 20).flatMap((folder) => entriesUnder(folder, 1000).map(({ path }) => path));
      const last = segments.at(-1) ?? "";
      return under.filter((path) => nameFits(last, path.slice(path.lastIndexOf("/") + 1)) && pathFits(pattern, path));
    }
    paths = isGlob(segment)
      ? paths.slice(0, 1000).flatMap((folder) =>
          entriesOf(`${folder}/`)
            .filter(({ name }) => pathFits(segment, name))
            .map(({ name }) => `${folder}/${name}`),
        )
      : paths.map((folder) => `${folder}/${segment}`);
  }
  return isGlob(segments.at(-1) ?? "") ? paths : paths.filter(exists);
}
