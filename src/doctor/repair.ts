import { chmodSync } from "node:fs";
import { basename, join } from "node:path";
import { statOf } from "../lib/fs/files.ts";
import { backUp, readUserFile, writeUserFile } from "../lib/fs/user-file.ts";
import { type LintOptions, lint } from "./lint.ts";
import type { Target } from "./model.ts";
import type { Edit } from "./rule.ts";

export interface Plan {
  changes: { file: string; before: string; after: string }[];
  /** Scripts to make executable. */
  executables: string[];
}

const maxRounds = 8;

const overlap = (a: Edit, b: Edit): boolean => a.at <= b.end && b.at <= a.end;

function applied(text: string, edits: Edit[]): string {
  const sorted = edits.toSorted((a, b) => a.at - b.at);
  const pieces = sorted.map((edit, index) => text.slice(sorted[index - 1]?.end ?? 0, edit.at) + edit.text);
  return pieces.join("") + text.slice(sorted.at(-1)?.end ?? 0);
}

/** What the mechanical fixes would change. One fix can bring the next to light, so they are made in rounds. */
export function planRepairs(targets: readonly Target[], options: LintOptions): Plan {
  const edited = new Map<string, string>();
  const executables = new Set<string>();
  for (let round = 0; round < maxRounds; round++) {
    const taken = new Map<string, { text: string; edits: Edit[] }>();
    for (const repair of lint(targets, { ...options, edited }).repairs) {
      if ("makeExecutable" in repair) {
        executables.add(repair.makeExecutable);
        continue;
      }
      const { text, edits } = taken.get(repair.in.file) ?? { text: repair.in.text, edits: [] };
      if (repair.edits.some((edit) => edits.some((other) => overlap(edit, other)))) continue;
      taken.set(repair.in.file, { text, edits: edits.concat(repair.edits) });
    }
    if (!taken.size) break;
    for (const [file, { text, edits }] of taken) edited.set(file, applied(text, edits));
  }
  const changes = [...edited].map(([file, after]) => ({ file, before: readUserFile(file) ?? "", after }));
  return { changes, executables: [...executables] };
}

/** Returns the backups, which are in `folder`. */
export function applyRepairs({ changes, executables }: Plan, folder: string): string[] {
  const backups = changes.map(({ file, before }, index) =>
    backUp(join(folder, `fix-${index + 1}-${basename(file)}`), before),
  );
  for (const { file, before, after } of changes) writeUserFile(file, before, after);
  for (const path of executables) {
    const mode = (statOf(path)?.mode ?? 0) & 0o7777;
    chmodSync(path, mode | ((mode & 0o444) >> 2));
  }
  return backups;
}
