import { messageOf } from "../../lib/errors.ts";
import type { Scope } from "./places.ts";

export const noteEnding = /\.(md|markdown)$/i;
export const maxNoteBytes = 4 * 2 ** 20;

export interface NoteMetadata {
  tags: string[];
  /** Files, folders or globs, from the top of the project. */
  paths: string[];
  pinned: boolean;
  /** The ids of the notes that it takes the place of. */
  replaces: string[];
  /** The branch that it was written on. */
  branch?: string;
}

export interface Note extends NoteMetadata {
  /** Its path in the vault, less `.md`. */
  id: string;
  scope: Scope;
  file: string;
  text: string;
  /** Its `date`, or else its file's. */
  at: number;
}

export interface Parsed extends NoteMetadata {
  text: string;
  date?: number;
  /** What is wrong with the front matter. The text counts all the same. */
  problem?: string;
}

const maxFrontMatter = 65_536;
const frontMatter = /^\s*---[ \t]*\n(\s*(?:#[^\n]*\n\s*)*[\w-]+[ \t]*:[\s\S]*?\n|\s*)---[ \t]*(?:\n|$)/;
const plainLine = /^(\w+):[ \t]+(?![ \t])(?:\[([^[\]{}"'#]*)\]|([^[\]{}"'#|>&!]*))$/;

/** Plain `key: value` lines skip the YAML parser: it would be the slow part of reading a large vault. */
async function fieldsOf(source: string): Promise<[string, unknown][]> {
  const lines = source.split("\n").flatMap((line) => (line.trim() ? [line.trimEnd().match(plainLine)] : []));
  if (lines.every((line) => line !== null)) return lines.map(([, key = "", list, value]) => [key, list ?? value]);
  return (await import("./yaml-fields.ts")).yamlFields(source);
}

/** A list, or items separated by commas. A comma within braces belongs to a glob. */
export const itemsOf = (value: unknown): string[] =>
  [value]
    .flat()
    .flatMap((item) => (typeof item === "string" ? item.split(/,(?![^{]{0,200}})/) : []))
    .map((item) => item.trim())
    .filter(Boolean);

export const plainText = (source: string): string =>
  source
    .replace(/\r\n?/g, "\n")
    .replace(/^\ufeff/, "")
    .trim();

export async function parseNote(source: string): Promise<Parsed> {
  const whole = plainText(source);
  const [head = "", yaml = ""] = whole.slice(0, maxFrontMatter).match(frontMatter) ?? [];
  let problem: string | undefined;
  const fields = await fieldsOf(yaml).catch((error: unknown) => {
    problem = `its front matter is not valid YAML, so only its text counts (${messageOf(error).split(/:?\n/)[0]})`;
    return [];
  });
  const field = (...names: string[]): unknown => fields.find(([key]) => names.includes(key.toLowerCase()))?.[1];
  const scalar = (...names: string[]): string => [field(...names)].find((value) => typeof value === "string") ?? "";
  const lines = [scalar("title"), scalar("description"), whole.slice(head.length)].map((line) => line.trim());
  return {
    text: lines.filter(Boolean).join("\n"),
    tags: itemsOf(field("tags", "tag")),
    paths: itemsOf(field("paths", "path")).map((path) => path.replaceAll("\\", "/").replace(/^\.\/|(?<=.)\/$/g, "")),
    pinned: /^(true|yes|on)\s*$/i.test(scalar("pinned", "pin")),
    replaces: itemsOf(field("replaces", "supersedes")).map((id) => id.replace(noteEnding, "")),
    branch: scalar("branch").trim() || undefined,
    date: Date.parse(scalar("date", "created").trim()) || undefined,
    problem,
  };
}

export function formatNote(text: string, { tags, paths, pinned, replaces, branch }: NoteMetadata, at: number): string {
  const quoted = (item: string): string => (/^\w[\w./*-]*$/.test(item) ? item : JSON.stringify(item));
  const lists = Object.entries({ tags, paths, replaces }).filter(([, items]) => items.length);
  const lines = [
    `date: ${new Date(at).toISOString()}`,
    ...(branch ? [`branch: ${quoted(branch)}`] : []),
    ...(pinned ? ["pinned: true"] : []),
    ...lists.map(([key, items]) => `${key}: [${items.map(quoted).join(", ")}]`),
  ];
  return `---\n${lines.join("\n")}\n---\n\n${text}\n`;
}
