import { type Dirent, lstatSync, readdirSync } from "node:fs";
import { attempt } from "../lib/errors.ts";

export const isGlob = (path: string): boolean => /[*?[]|[!@+]\(/.test(path);

/** Whether a name fits a shell pattern. It never backtracks further than the last star, so no pattern is slow. */
export function nameFits(pattern: string, name: string): boolean {
  if (/[!@+*?]\(.*\)/.test(pattern)) return extendedFits(pattern, name);
  const tokens = pattern.match(/\[[!^]?\]?(?:\[:\w+:\]|[^\]])*\]|./gs) ?? [];
  let [token, at, star, resume] = [0, 0, -1, 0];
  while (at < name.length) {
    if (tokens[token] === "*") [star, resume] = [token++, at];
    else if (characterFits(tokens[token], name.charAt(at))) [token, at] = [token + 1, at + 1];
    else if (star < 0) return false;
    else [token, at] = [star + 1, ++resume];
  }
  return tokens.slice(token).every((rest) => rest === "*");
}

function characterFits(token: string | undefined, character: string): boolean {
  if (token === undefined || token.length === 1) return token === "?" || token === character;
  return token.includes("[:") || (attempt(() => new RegExp(token.replace("[!", "[^")).test(character)) ?? false);
}

/** `!(a|b)` is exact. Bash's other groups count as a star. */
function extendedFits(pattern: string, name: string): boolean {
  const excluded = pattern.match(/^!\(([^()]*)\)$/)?.[1];
  if (excluded !== undefined) return !excluded.split("|").some((other) => nameFits(other, name));
  return nameFits(pattern.replace(/[!@+*?]\(.*\)/s, "*"), name);
}

const segmentFits = (pattern: string, name: string, hiddenToo: boolean): boolean =>
  pattern === name || ((hiddenToo || pattern[0] === "." || name[0] !== ".") && nameFits(pattern, name));

/** Whether a path fits a pattern, or with `below`, lies in a folder that does. */
export function pathFits(pattern: string, path: string, { below = false, hiddenToo = false } = {}): boolean {
  const names = path.split("/").filter(Boolean);
  let ends = [0];
  let deep = hiddenToo;
  for (const segment of pattern.split("/").filter(Boolean)) {
    const [first] = ends;
    if (first === undefined) return false;
    deep ||= segment === "**";
    ends =
      segment === "**"
        ? Array.from({ length: names.length - first + 1 }, (_, more) => first + more)
        : ends
            .filter((end) => end < names.length && segmentFits(segment, names[end] ?? "", deep))
            .map((end) => end + 1);
  }
  return below ? ends.length > 0 : ends.includes(names.length);
}

/** The folder above a pattern's first wildcard, and the rest of the pattern. */
export function splitGlob(pattern: string): { base: string; rest: string } {
  const segments = pattern.split("/");
  const first = segments.findIndex(isGlob);
  if (first < 0) return { base: pattern, rest: "" };
  return { base: segments.slice(0, first).join("/") || "/", rest: segments.slice(first).join("/") };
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
  const folders = [top === "/" ? "" : top];
  const found: { path: string; entry: Dirent }[] = [];
  for (let at = 0; at < Math.min(folders.length, maxFolders) && found.length < 20 * maxFolders; at++) {
    for (const entry of entriesOf(folders[at] || "/")) {
      const path = `${folders[at]}/${entry.name}`;
      found.push({ path, entry });
      if (entry.isDirectory() && !unsearched.has(entry.name)) folders.push(path);
    }
  }
  return found;
}

/** The paths that fit an absolute pattern now. */
export function expandGlob(pattern: string): string[] {
  const segments = pattern.split("/").filter(Boolean);
  let paths = [""];
  for (const segment of segments) {
    if (segment === "**") {
      const under = paths.slice(0, 20).flatMap((folder) => entriesUnder(folder || "/", 1000).map(({ path }) => path));
      const last = segments.at(-1) ?? "";
      return under.filter((path) => nameFits(last, path.slice(path.lastIndexOf("/") + 1)) && pathFits(pattern, path));
    }
    paths = isGlob(segment)
      ? paths.slice(0, 1000).flatMap((folder) =>
          entriesOf(folder || "/")
            .filter(({ name }) => segmentFits(segment, name, false))
            .map(({ name }) => `${folder}/${name}`),
        )
      : paths.map((folder) => `${folder}/${segment}`);
  }
  return isGlob(segments.at(-1) ?? "") ? paths : paths.filter(exists);
}
