// Edits a file that a host has open and still appends to. Each line keeps its length in bytes, so the host's handle,
// and any offset that it has stored, stay right.

import { closeSync, constants, lstatSync, openSync, writeSync } from "node:fs";
import { attempt } from "../lib/errors.ts";
import { readBytes } from "../lib/fs/jsonl.ts";
import { residentCache } from "../lib/resident.ts";
import { anyMask } from "../lib/secrets/mask.ts";

/** It must keep the number of lines. */
export type Edit = (text: string) => Promise<string>;

const pieceBytes = 16 * 2 ** 20;
const progress = residentCache<{ offset: number }>("hosts.overwritten", 500);

/** Padded with blanks. Masks that do not fit give way to stars. */
function fitted(line: string, bytes: number): Buffer {
  const space = Buffer.alloc(bytes, " ");
  space.write(Buffer.byteLength(line) > bytes ? line.replace(anyMask, "*") : line);
  return space;
}

function overwritePiece(descriptor: number, offset: number, piece: Buffer, before: string, after: string): void {
  const was = before.split("\n");
  let start = 0;
  for (const [at, line] of after.split("\n").entries()) {
    const newline = piece.indexOf("\n", start);
    const end = newline < 0 ? piece.length : newline;
    if (line !== was[at]) writeSync(descriptor, fitted(line, end - start), 0, end - start, offset + start);
    start = end + 1;
  }
}

/** Edits what the file has gained since this process last did. */
export async function overwrite(file: string, edit: Edit): Promise<void> {
  // A link would lead the edit to a file of the person's.
  const stats = attempt(() => lstatSync(file));
  if (!stats?.isFile()) return;
  const done = progress(file, `${stats.ino} ${stats.birthtimeMs}`, () => ({ offset: 0 }));
  if (done.offset > stats.size) done.offset = 0;
  for (let isLast = done.offset === stats.size; !isLast; ) {
    const { offset } = done;
    isLast = offset + pieceBytes >= stats.size;
    const piece = readBytes(file, offset, Math.min(offset + pieceBytes, stats.size));
    const before = piece.toString();
    const after = await edit(before);
    if (after !== before) {
      const descriptor = openSync(file, constants.O_WRONLY);
      try {
        overwritePiece(descriptor, offset, piece, before, after);
      } finally {
        closeSync(descriptor);
      }
    }
    // An unfinished line is read again.
    done.offset = offset + (piece.lastIndexOf("\n") + 1 || (isLast ? 0 : pieceBytes));
  }
}

/** Edits each string of a JSON text. All else stays as it is written, since a host may read `1.0` and `1` differently. */
export async function editJson(json: string, edit: Edit): Promise<string> {
  let [result, done] = ["", 0];
  for (const { 0: literal, index } of json.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"/g)) {
    const text: string | undefined = attempt(() => JSON.parse(literal));
    const changed = text && (await edit(text));
    if (changed === text) continue;
    result += json.slice(done, index) + JSON.stringify(changed);
    done = index + literal.length;
  }
  return result + json.slice(done);
}

/** Edits those records of a JSON Lines file that `wanted` picks. */
export const overwriteRecords = (file: string, wanted: (line: string) => boolean, edit: Edit): Promise<void> =>
  overwrite(file, async (text) => {
    const lines = text.split("\n");
    for (const [at, line] of lines.entries()) if (wanted(line)) lines[at] = await editJson(line, edit);
    return lines.join("\n");
  });
