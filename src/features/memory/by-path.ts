import { isAbsolute, relative, sep } from "node:path";
import { residentCache } from "../../lib/resident.ts";
import { eachInSlices } from "../../lib/slices.ts";
import { matcherOfGlobs } from "../../lib/text/globs.ts";
import { derived } from "./derived.ts";
import type { Note } from "./note.ts";

/** Words that can only be a file: `src/api.ts`, `Cargo.toml`. */
export const pathsIn = (text: string): string[] =>
  text.match(/(?<![\w./-])[\w./-]{0,200}[\w-]\.[a-z]\w{0,9}(?![\w/-])/gi)?.map((path) => path.replace(/^\.\//, "")) ??
  [];

type Matcher = (path: string) => boolean;

/** As in .gitignore, a name with no slash stands at any depth, and a folder covers what is in it. */
function matcherFor(pattern: string): Matcher {
  const anyDepth = !pattern.includes("/");
  const rooted = pattern.replace(/^\//, "");
  const literal = `/${rooted}/`;
  const matches = /[*?[{]/.test(pattern) ? matcherOfGlobs([anyDepth ? `**/${pattern}` : `/${rooted}`]) : undefined;
  // Brackets in a route's name, such as `app/[id]`, are no glob, so the literal reading counts too.
  return (path) =>
    (anyDepth ? path.includes(literal) : path.startsWith(literal)) || Boolean(matches?.(path.slice(1, -1)));
}

const matchers = residentCache<Matcher>("memory.matchers", 5000);

const lookupOf = derived(async (notes: Note[]) => {
  const mentioning = new Map<string, Note[]>();
  const listing: { note: Note; matches: Matcher }[] = [];
  await eachInSlices(notes, (note) => {
    for (const path of note.paths) listing.push({ note, matches: matchers(path, "", () => matcherFor(path)) });
    for (const path of pathsIn(note.text)) {
      if (!mentioning.has(path)) mentioning.set(path, []);
      mentioning.get(path)?.push(note);
    }
  });
  return { mentioning, listing };
});

/** From the top of the project where it is inside, and otherwise absolute. */
export function projectPath(root: string, path: string): string {
  const inside = relative(root, path);
  return (inside.split(sep)[0] === ".." || isAbsolute(inside) ? path : inside).replaceAll(sep, "/");
}

const newestFirst = (a: Note, b: Note): number => b.at - a.at;

/** The notes whose `paths` cover one of these, then those whose text names one. */
export async function notesOnPaths(notes: Note[], paths: readonly string[]): Promise<Note[]> {
  if (!paths.length) return [];
  const { mentioning, listing } = await lookupOf(notes);
  const enclosed = paths.map((path) => `/${path.replace(/^\//, "")}/`);
  const listed = listing.filter(({ matches }) => enclosed.some(matches)).map(({ note }) => note);
  const named = paths.flatMap((path) => mentioning.get(path) ?? []);
  return [...new Set([...listed.sort(newestFirst), ...named.sort(newestFirst)])];
}
