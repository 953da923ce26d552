import { readFileSync } from "node:fs";
import { messageOf } from "../lib/errors.ts";
import { statOf } from "../lib/fs/files.ts";
import { isRecord } from "../lib/text/text.ts";
import type { Source } from "./types.ts";
import { type CheckedSettings, checkSettings } from "./validate.ts";

const maxFileBytes = 4 * 2 ** 20;

export interface SettingsFile extends Source, CheckedSettings {
  /** Without a byte order mark. */
  text: string;
  /** Empty if the file is not a JSON object. */
  value: Record<string, unknown>;
}

function unreadable(source: Source, text: string, message: string): SettingsFile {
  const problems = [{ kind: "syntax" as const, path: [], message, voidsFile: true }];
  return { ...source, text, value: {}, hooks: [], problems, void: true };
}

/** The host takes a byte order mark and an empty file, but no comment and no trailing comma. */
export function parseSettings(source: Source, written: string): SettingsFile {
  const text = written.replace(/^\ufeff/, "");
  let value: unknown;
  try {
    value = text.trim() ? JSON.parse(text) : {};
  } catch (error) {
    return unreadable(source, text, `The file is not valid JSON: ${messageOf(error)}`);
  }
  return { ...source, text, value: isRecord(value) ? value : {}, ...checkSettings(value) };
}

/** Undefined if there is no such file. */
export function readSettings(source: Source): SettingsFile | undefined {
  const stats = statOf(source.file);
  if (!stats) return undefined;
  // A clone can make any name a link to a device. A pipe, as from `<(...)`, is fine where the caller named it.
  if (!stats.isFile() && !(source.scope === "named" && stats.isFIFO()))
    return unreadable(source, "", "It is not a regular file.");
  if (stats.size > maxFileBytes) return unreadable(source, "", "The file is over the limit of 4 MiB.");
  try {
    const bytes = readFileSync(source.file);
    // The host also reads the UTF-16 that Windows PowerShell writes.
    return parseSettings(source, bytes.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8"));
  } catch (error) {
    return unreadable(source, "", `The file cannot be read: ${messageOf(error)}`);
  }
}
