import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { attempt, codeOf } from "../errors.ts";
import { isWindows } from "../paths.ts";

const isMissing = (error: unknown): boolean => ["ENOENT", "ENOTDIR"].includes(codeOf(error) ?? "");

/** Undefined for a path that is missing or out of reach. */
export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** The names in a folder. One that is missing or out of reach has none. */
export const listFolder = (path: string): string[] => attempt(() => readdirSync(path)) ?? [];

/** A string that changes whenever the file does, and is empty while there is none. */
export function stampOf(path: string): string {
  const stats = statOf(path);
  return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : "";
}

/** A UTF-8 file without its byte order mark, or undefined if there is no such file. */
export function readText(path: string): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** A plain file's text. Undefined for anything else, such as a pipe, and for a file that is larger or cannot be read. */
export function readTextUpTo(path: string, maxBytes: number): string | undefined {
  const stats = statOf(path);
  return stats?.isFile() && stats.size <= maxBytes ? attempt(() => readText(path)) : undefined;
}

/** One of our own JSON files. One that is missing or damaged reads as undefined. */
export function readJson<T>(path: string): T | undefined {
  try {
    // The error for a missing file costs more than this look.
    return statOf(path) && JSON.parse(readFileSync(path, "utf8"));
  } catch {
    return undefined;
  }
}

export function makePrivateDir(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** `renameSync`. Windows refuses while another program, such as a virus scanner, has either file open, so there it waits. */
export function replaceFile(from: string, to: string): void {
  for (let waitMs = 2; ; waitMs *= 2) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      const isBusy = isWindows && ["EPERM", "EACCES", "EBUSY"].includes(codeOf(error) ?? "");
      if (!isBusy || waitMs > 600) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs);
    }
  }
}

/** Readers see the old content or the new, never a part. Owner-only unless `mode` says otherwise. */
export function writeAtomic(path: string, content: string | Uint8Array, { mode = 0o600, durable = false } = {}): void {
  makePrivateDir(dirname(path));
  const draft = `${path}.${process.pid}.${Math.random().toString(36).slice(2)}.tmp`;
  try {
    writeFileSync(draft, content, { mode, flush: durable });
    chmodSync(draft, mode);
    replaceFile(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}
