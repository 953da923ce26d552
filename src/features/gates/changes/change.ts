import { diffArrays } from "diff";

/** One version of a file, wherever it is kept. */
export interface FileVersion {
  /** The same for the same content. */
  id: string;
  /** Undefined for a symbolic link, whose content is its target. */
  mode?: number;
  /** Undefined if the content was not kept. */
  read(): Promise<Buffer | undefined>;
}

/** A file that differs between two states. A side is undefined where there was no file. */
export interface Change {
  /** From the worktree's top, with `/`. */
  path: string;
  before?: FileVersion;
  after?: FileVersion;
}

/** What to lay over a scratch copy, by path. Undefined removes the file. */
export type Overlay = Map<string, FileVersion | undefined>;

export const takenBack = (changes: Change[]): Overlay => new Map(changes.map(({ path, before }) => [path, before]));

/** Lines that were replaced by others. Either list may be empty. */
export interface Hunk {
  /** Where it starts, from 1, in the old and in the new text. */
  oldLine: number;
  line: number;
  removed: string[];
  added: string[];
}

/** A change with its text. That of a missing, binary or very large file is empty. */
export interface Edit extends Change {
  oldText: string;
  text: string;
  hunks: Hunk[];
}

const maxBytes = 2 ** 21;

async function textOf(version: FileVersion | undefined): Promise<string> {
  const content = await version?.read();
  return content && content.length <= maxBytes && !content.includes(0) ? new TextDecoder().decode(content) : "";
}

export const linesOf = (text: string): string[] => (text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : []);

export function hunksOf(oldText: string, text: string): Hunk[] {
  const [removed, added] = [linesOf(oldText), linesOf(text)];
  const parts = removed.length && added.length && diffArrays(removed, added, { maxEditLength: 2000 });
  if (!parts) return removed.length || added.length ? [{ oldLine: 1, line: 1, removed, added }] : [];
  const hunks: Hunk[] = [];
  let [oldLine, line] = [1, 1];
  let open: Hunk | undefined;
  for (const part of parts) {
    if (part.added || part.removed) {
      open ??= { oldLine, line, removed: [], added: [] };
      if (open !== hunks.at(-1)) hunks.push(open);
      open[part.added ? "added" : "removed"] = part.value;
    } else open = undefined;
    if (!part.added) oldLine += part.value.length;
    if (!part.removed) line += part.value.length;
  }
  return hunks;
}

export async function editOf(change: Change): Promise<Edit> {
  const [oldText, text] = [await textOf(change.before), await textOf(change.after)];
  return { ...change, oldText, text, hunks: hunksOf(oldText, text) };
}

export const addedText = ({ hunks }: Edit): string => hunks.flatMap(({ added }) => added).join("\n");

/** The deleted files that live on, for the most part, in a new one. */
export function movesIn(edits: Edit[]): { from: Edit; to: Edit }[] {
  const created = edits
    .filter(({ before }) => !before)
    .slice(0, 200)
    .map((to) => ({ to, lines: new Set(linesOf(to.text)) }));
  return edits
    .filter(({ after, oldText }) => !after && oldText)
    .slice(0, 200)
    .flatMap((from) => {
      const old = linesOf(from.oldText).filter((line) => /\w/.test(line));
      const shares = created.map(({ lines }) => old.filter((line) => lines.has(line)).length);
      const most = Math.max(0, ...shares);
      const to = created[shares.indexOf(most)]?.to;
      return to && most * 2 > old.length ? { from, to } : [];
    });
}
