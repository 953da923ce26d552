import { appendFileSync, closeSync, openSync, readSync } from "node:fs";
import { dirname } from "node:path";
import { attempt } from "../errors.ts";
import { makePrivateDir, readText, statOf } from "./files.ts";

/** Appends values as JSON, a line each, in one write. The file is owner-only. */
export function appendJsonLines(file: string, values: readonly unknown[]): void {
  // The newline in front ends a line that a full disk cut short.
  const text = `\n${values.map((value) => JSON.stringify(value)).join("\n")}\n`;
  try {
    appendFileSync(file, text, { mode: 0o600 });
  } catch {
    makePrivateDir(dirname(file));
    appendFileSync(file, text, { mode: 0o600 });
  }
}

/** Skips blank and torn lines. */
export const parseJsonLines = <T>(text: string): T[] =>
  text.split("\n").flatMap((line) => (line && attempt((): T => JSON.parse(line))) || []);

/** None if there is no such file. */
export const readJsonLines = <T>(file: string): T[] => parseJsonLines(readText(file) ?? "");

/** The file's bytes from the offset `from` up to `to`. */
export function readBytes(file: string, from: number, to: number): Buffer {
  const bytes = Buffer.alloc(to - from);
  const descriptor = openSync(file, "r");
  try {
    return bytes.subarray(0, readSync(descriptor, bytes, { position: from }));
  } finally {
    closeSync(descriptor);
  }
}

/** The lines in a file's last 4 MiB, of which the first may be cut. None if there is no such file. */
export function lastLines(file: string): string[] {
  const stats = statOf(file);
  if (!stats?.isFile()) return [];
  return readBytes(file, Math.max(0, stats.size - 4 * 2 ** 20), stats.size)
    .toString()
    .split("\n");
}
