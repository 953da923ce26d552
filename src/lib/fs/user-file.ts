import { accessSync, constants, lstatSync, mkdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf, Failure, messageOf } from "../errors.ts";
import { statOf, writeAtomic } from "./files.ts";

/** The exact text of a file that someone else owns, byte order mark included. Undefined if there is no such file. */
export function readUserFile(file: string): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(file));
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw new Failure(`${file} cannot be read as UTF-8 text: ${messageOf(error)}`);
    if (!lstatSync(file, { throwIfNoEntry: false })) return undefined;
    throw new Failure(`${file} is a link to ${readlinkSync(file)}, which does not exist. Mend or remove the link.`);
  }
}

/** Replaces such a file in one step, through any symlink and with its mode, unless it no longer holds `before`. */
export function writeUserFile(file: string, before: string | undefined, after: string, newMode = 0o644): void {
  if (readUserFile(file) !== before)
    throw new Failure(`${file} was changed by something else just now. Run the command again.`);
  const target = before === undefined ? file : realpathSync(file);
  try {
    if (before === undefined) mkdirSync(dirname(target), { recursive: true });
    else accessSync(target, constants.W_OK);
    writeAtomic(target, after, { mode: (statOf(target)?.mode ?? newMode) & 0o7777, durable: true });
  } catch (error) {
    throw new Failure(`${target} cannot be written: ${messageOf(error)}`);
  }
}

/** Saves `text` under `base` with the time in its name, owner-only, and returns that path. */
export function backUp(base: string, text: string): string {
  const path = `${base}.${new Date().toISOString().replace(/[-:.]/g, "")}.bak`;
  writeAtomic(path, text, { durable: true });
  return path;
}
