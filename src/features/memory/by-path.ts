import { isAbsolute, relative, sep } from "node:path";
import picomatch from "picomatch";
import { attempt } from "../../system/errors.ts";
import { derived } from "./derived.ts";
import type { Note } from "./note.ts";

/** Words that can only be a file: `src/api.ts`, `Cargo.toml`. */
export const pathsIn = (text: string): string[] =>
  text.match(/(?<![\w./-])[\w./-]{0,200}[\w-]\.[a-z]\w{0,9}(?![\w/-])/gi)?.map((path) => path.replace(/^\.\//, "")) ??
  [];

const matcherOf = derived(({ paths }: Note) => {
  // As in .gitignore, a name with no slash stands at any depth, and a folder covers what is in it.
  const globs = paths
    .flatMap((path) => (path.includes("/") ? [path, path.replace(/^\//, "")] : `**/${path}`))
    .flatMap((glob) => (glob ? [glob, `${glob}/**`] : []));
  const matches = attempt(() => picomatch(globs, { dot: true, nonegate: true }));
  // Brackets in a route's name, such as `app/[id]`, are no glob.
  return (path: string): boolean => paths.some((own) => `${path}/`.startsWith(`${own}/`)) || Boolean(matches?.(path));
});

const mentionsOf = derived(({ text }: Note) => new Set(pathsIn(text)));

const lookupOf = derived((notes: Note[]) => {
  const mentioning = new Map<string, Note[]>();
  for (const note of notes) {
    for (const path of mentionsOf(note)) {
      if (!mentioning.has(path)) mentioning.set(path, []);
      mentioning.get(path)?.push(note);
    }
  }
  return { mentioning, listing: notes.filter(({ paths }) => paths.length) };
});

/** From the top of the project where it is inside, and otherwise absolute. */
export function projectPath(root: string, path: string): string {
  const inside = relative(root, path);
  return (inside.split(sep)[0] === ".." || isAbsolute(inside) ? path : inside).replaceAll(sep, "/");
}

const newestFirst = (a: Note, b: Note): number => b.at - a.at;

/** The notes whose `paths` cover one of these, then those whose text names one. */
export function notesOnPaths(notes: Note[], paths: readonly string[]): Note[] {
  if (!paths.length) return [];
  const { mentioning, listing } = lookupOf(notes);
  const listed = listing.filter((note) => paths.some(matcherOf(note)));
  const named = paths.flatMap((path) => mentioning.get(path) ?? []);
  return [...new Set([...listed.sort(newestFirst), ...named.sort(newestFirst)])];
}
