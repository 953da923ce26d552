import { appendFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { Dirs } from "./dirs.ts";
import { attempt, codeOf, Failure, messageOf } from "./errors.ts";
import { statOf } from "./fs/files.ts";
import { readJsonLines } from "./fs/jsonl.ts";
import { resident, residentCache } from "./resident.ts";
import { isRecord } from "./text/text.ts";

export interface LogEntry {
  at: number;
  level: "error" | "info" | "debug";
  pid: number;
  /** The feature, task or part of the daemon that wrote it. */
  source: string;
  message: string;
  /** How often the same error came, unwritten, since its last entry. */
  repeats?: number;
}

/** Past this size the log becomes the older file, whose content is dropped. */
const maxFileBytes = 256 * 1024;
const maxMessageLength = 2000;
const repeatWindowMs = 60_000;

/** The older file, then the current one. */
export const logFiles = (dirs: Dirs): [string, string] => [
  join(dirs.state, "daemon.log.1"),
  join(dirs.state, "daemon.log"),
];

const writer = resident("log.writer", () => ({ queue: Promise.resolve() }));
const recentErrors = residentCache<{ writtenAt: number; repeats: number }>("log.recent-errors", 100);

async function append(dirs: Dirs, entry: LogEntry): Promise<void> {
  const { redact } = await import("./secrets/redact.ts");
  const message = await redact(entry.message, maxMessageLength);
  const [older, current] = logFiles(dirs);
  if ((statOf(current)?.size ?? 0) > maxFileBytes) attempt(() => renameSync(current, older));
  // The newline in front ends a line that a full disk cut short. A deleted state folder is not brought back.
  appendFileSync(current, `\n${JSON.stringify({ ...entry, message })}`, { mode: 0o600 });
}

/** Queues one entry, which is masked before it is written. Never throws. */
export function log(dirs: Dirs, level: LogEntry["level"], source: string, message: string, repeats?: number): void {
  const entry = { at: Date.now(), level, pid: process.pid, source, message, repeats };
  // A log that cannot be written has nowhere to say so. `doctor` checks the state folder.
  writer().queue = writer()
    .queue.then(() => append(dirs, entry))
    .catch(() => {});
}

/** Resolves once all that was logged is on disk. Await it before `process.exit`. */
export const logWritten = (): Promise<void> => writer().queue;

/** A bug's first stack frames say where it is. Other errors explain themselves. */
function describeError(error: unknown): string {
  const isBug = error instanceof Error && error.name !== "Error" && !(error instanceof Failure) && !codeOf(error);
  const frames = isBug ? (error.stack?.match(/^ {4}at .*/gm)?.slice(0, 4) ?? []) : [];
  return [messageOf(error), ...frames].join("\n");
}

/** For an error that nobody is waiting for. One that keeps coming is written once a minute, with its count. */
export function logError(dirs: Dirs, source: string, error: unknown): void {
  const message = describeError(error);
  const seen = recentErrors(`${source}\0${message.slice(0, 500)}`, dirs.state, () => ({ writtenAt: 0, repeats: 0 }));
  if (Math.abs(Date.now() - seen.writtenAt) < repeatWindowMs) return void seen.repeats++;
  log(dirs, "error", source, message, seen.repeats || undefined);
  Object.assign(seen, { writtenAt: Date.now(), repeats: 0 });
}

/** For work that may fail without stopping its caller: `await save().catch(logFailure(dirs, "gates"))`. */
export const logFailure =
  (dirs: Dirs, source: string) =>
  (error: unknown): undefined =>
    // Work that was cancelled has not failed.
    void ((error as Error | undefined)?.name === "AbortError" || logError(dirs, source, error));

const isEntry = (value: unknown): value is LogEntry =>
  isRecord(value) &&
  typeof value.at === "number" &&
  [value.level, value.source, value.message].every((field) => typeof field === "string");

/** Oldest first. Damaged lines are left out. */
export const readLog = (dirs: Dirs): LogEntry[] =>
  logFiles(dirs)
    .flatMap((file) => readJsonLines<unknown>(file))
    .filter(isEntry);
