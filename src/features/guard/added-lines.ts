import { readTextUpTo } from "../../lib/fs/files.ts";
import { isRecord } from "../../lib/text/text.ts";
import type { Call } from "../../sdk/call.ts";
import type { Analysis } from "../../shell/types.ts";
import type { Target } from "./places.ts";

const maxBytes = 2 ** 24;

/** The lines of `after` that `before` lacks, or has fewer times. */
function newLines(before: string, after: string): string[] {
  const counts = new Map<string, number>();
  for (const line of before.split(/\r?\n/)) counts.set(line, (counts.get(line) ?? 0) + 1);
  return after.split(/\r?\n/).filter((line) => {
    const left = counts.get(line) ?? 0;
    counts.set(line, left - 1);
    return left <= 0;
  });
}

const textOf = (...values: unknown[]): string => values.find((value) => typeof value === "string") ?? "";

/** The lines that a patch in Codex's format adds to one file. */
function patchLines(patch: string, path: string): string[] {
  const sections = patch.split(/^\*\*\* (?:Add|Update) File: /m).slice(1);
  return sections
    .filter((section) => path.endsWith(section.slice(0, section.indexOf("\n")).trim().replace(/^\.\//, "")))
    .flatMap((section) => section.match(/(?<=^\+).*/gm) ?? []);
}

/** The lines that a call would add to a file or change in it, as far as the call itself shows them. */
export function linesAddedBy({ input, kind }: Call, { written }: Analysis, { effect, path }: Target): string[] {
  if (effect.kind !== "write") return [];
  const now = readTextUpTo(path, maxBytes) ?? "";
  if (kind === "shell") return newLines(now, written?.get(effect.path) ?? "");
  const edits = (Array.isArray(input.edits) ? input.edits : [input]).filter(isRecord);
  return [
    ...newLines(now, textOf(input.content, input.new_source)),
    ...edits.flatMap((edit) => newLines(textOf(edit.old_string, edit.oldText), textOf(edit.new_string, edit.newText))),
    ...patchLines(textOf(input.command, input.patch, input.input), effect.path),
  ];
}
