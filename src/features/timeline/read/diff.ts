import { setImmediate as nextTurn } from "node:timers/promises";
import { structuredPatch } from "diff";
import type { Dirs } from "../../../lib/dirs.ts";
import type { FileChange } from "../change.ts";
import { readContent } from "../store/content.ts";
import { openStore, type Store } from "../store/database.ts";
import { encode, type Version } from "../store/version.ts";

type Sides = Pick<FileChange, "path" | "before" | "after">;

export interface FileStat {
  path: string;
  added: number;
  removed: number;
  /** It has no lines to show: it is not text, is very large, or its content is not kept. */
  binary: boolean;
}

const maxTextBytes = 4 * 2 ** 20;

/** Past this many differing lines, finding the shortest diff is not worth its time. */
const maxEditLength = 2000;

function textOf(store: Store, version: Version | undefined): string | undefined {
  if (!version) return "";
  if (version.kind === "file" && version.size > maxTextBytes) return undefined;
  const bytes = readContent(store, encode(version));
  return bytes && !bytes.subarray(0, 8000).includes(0) ? bytes.toString() : undefined;
}

function wholeText(sign: string, text: string): { count: number; lines: string[] } {
  const lines = text
    ? text
        .replace(/\n$/, "")
        .split("\n")
        .map((line) => sign + line)
    : [];
  return {
    count: lines.length,
    lines: text && !text.endsWith("\n") ? [...lines, "\\ No newline at end of file"] : lines,
  };
}

const range = (start: number, count: number): string =>
  count === 1 ? `${start}` : `${count ? start : start - 1},${count}`;

/** The lines of the hunks, headers included. Undefined where there is no text. */
function hunksOf(store: Store, { before, after }: Sides): string[] | undefined {
  if (before?.kind === "file" && after?.kind === "file" && before.hash && before.hash === after.hash) return [];
  const [old, fresh] = [textOf(store, before), textOf(store, after)];
  if (old === undefined || fresh === undefined) return undefined;
  const patch = old && fresh ? structuredPatch("", "", old, fresh, "", "", { context: 3, maxEditLength }) : undefined;
  if (patch)
    return patch.hunks.flatMap((hunk) => [
      `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
      ...hunk.lines,
    ]);
  const [removed, added] = [wholeText("-", old), wholeText("+", fresh)];
  return old === fresh
    ? []
    : [`@@ -${range(1, removed.count)} +${range(1, added.count)} @@`].concat(removed.lines, added.lines);
}

const gitMode = (version: Version): string =>
  version.kind === "link" ? "120000" : version.kind === "file" && version.mode & 0o100 ? "100755" : "100644";

const quoted = (name: string): string => (/["\\\p{Cc}]/u.test(name) ? JSON.stringify(name) : name);

function patchOf(store: Store, change: Sides): string {
  const { path, before, after } = change;
  if (before && after && before.kind !== after.kind)
    return patchOf(store, { path, before }) + patchOf(store, { path, after });
  const [a, b] = [quoted(`a/${path}`), quoted(`b/${path}`)];
  const [from, to] = [before ? a : "/dev/null", after ? b : "/dev/null"];
  const [oldMode, newMode] = [before && gitMode(before), after && gitMode(after)];
  const modes = !oldMode
    ? [`new file mode ${newMode}`]
    : !newMode
      ? [`deleted file mode ${oldMode}`]
      : oldMode === newMode
        ? []
        : [`old mode ${oldMode}`, `new mode ${newMode}`];
  const hunks = hunksOf(store, change);
  const body = hunks
    ? hunks.length
      ? [`--- ${from}`, `+++ ${to}`].concat(hunks)
      : []
    : [`Binary files ${from} and ${to} differ`];
  return modes.length || body.length ? `${[`diff --git ${a} ${b}`].concat(modes, body).join("\n")}\n` : "";
}

export async function diffstat(dirs: Dirs, changes: readonly Sides[]): Promise<FileStat[]> {
  const stats: FileStat[] = [];
  for (const change of changes) {
    const lines = hunksOf(openStore(dirs), change);
    const count = (sign: string): number => lines?.filter((line) => line[0] === sign).length ?? 0;
    stats.push({ path: change.path, added: count("+"), removed: count("-"), binary: !lines });
    await nextTurn();
  }
  return stats;
}

/** In git's format. Past `maxBytes`, a file gets its header and a line that says so. */
export async function unifiedDiff(
  dirs: Dirs,
  changes: readonly Sides[],
  { maxBytes = Number.POSITIVE_INFINITY } = {},
): Promise<string> {
  let text = "";
  for (const change of changes) {
    const patch = text.length < maxBytes ? patchOf(openStore(dirs), change) : undefined;
    const fits = patch !== undefined && text.length + patch.length <= maxBytes;
    text += fits
      ? patch
      : `diff --git ${quoted(`a/${change.path}`)} ${quoted(`b/${change.path}`)}\nThe diff is too long to show.\n`;
    await nextTurn();
  }
  return text;
}

export const contentOf = async (dirs: Dirs, version: Version | undefined): Promise<Buffer | undefined> =>
  readContent(openStore(dirs), encode(version));
