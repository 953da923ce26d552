import { stripVTControlCharacters } from "node:util";
import { isWindows, pathWithin } from "../paths.ts";
import { formatDuration } from "../text/duration.ts";
import { shortened } from "../text/text.ts";
import { type RunOptions, type RunResult, run } from "./run.ts";

/** Well below the system's limit on a command's arguments. That of cmd.exe is 8,191 characters. */
const maxArgumentBytes = isWindows ? 6000 : 100_000;

export function inBatches(words: readonly string[]): string[][] {
  const batches: string[][] = [[]];
  let bytes = 0;
  for (const word of words) {
    bytes += Buffer.byteLength(word) + 9;
    if (bytes > maxArgumentBytes) {
      batches.push([]);
      bytes = Buffer.byteLength(word);
    }
    batches.at(-1)?.push(word);
  }
  return batches;
}

/**
 * Runs a user's shell line with files as its arguments, `"$@"`, so that no name is ever read as code or as an option.
 * Like `xargs`, it runs again for what does not fit, and ends at the first failure.
 */
export async function runScript(line: string, files: readonly string[], options: RunOptions): Promise<RunResult> {
  const names = files.map((file) => {
    const path = pathWithin(options.cwd, file);
    return path === undefined ? file : `./${path}`;
  });
  const started = performance.now();
  const { timeoutMs = 600_000 } = options;
  const runOn = (batch: string[] = []): Promise<RunResult> =>
    run({ line, files: batch }, { ...options, timeoutMs: timeoutMs - (performance.now() - started) });
  const [first, ...rest] = inBatches(names);
  let result = await runOn(first);
  for (const batch of rest) {
    if (result.code !== 0) break;
    const next = await runOn(batch);
    result = { ...next, stdout: result.stdout + next.stdout, ms: result.ms + next.ms };
  }
  return result;
}

/** How a command failed, to follow its name: "exited 1:" and what it printed. Undefined for a success. */
export function failureOf({ code, stdout, stderr, error, timedOut, ms }: RunResult, limit = 3000): string | undefined {
  if (code === 0) return undefined;
  if (error) return `could not start: ${error}`;
  const how = timedOut ? `timed out after ${formatDuration(ms)}` : code === null ? "was ended" : `exited ${code}`;
  const output = stripVTControlCharacters([stdout.trim(), stderr.trim()].filter(Boolean).join("\n"));
  return output ? `${how}:\n${shortened(output, limit)}` : how;
}
