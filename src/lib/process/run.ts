import type { Env } from "../dirs.ts";
import { messageOf } from "../errors.ts";
import { resident } from "../resident.ts";
import { endTree, launch } from "./launch.ts";

/** A line for the shell, with the files that `"$@"` stands for; or a program with its arguments. */
export type Runnable = string | { line: string; files: readonly string[] } | readonly string[];

export interface RunOptions {
  cwd: string;
  env: Env;
  stdin?: string | Uint8Array;
  /** Ten minutes by default. */
  timeoutMs?: number;
  signal?: AbortSignal;
  /** How many bytes of each stream to keep, from its start. One mebibyte by default. */
  maxBytes?: number;
  onStart?: (pid: number) => void;
  /** Sees all output as it comes, also past `maxBytes`. */
  onOutput?: (chunk: Uint8Array, stream: "stdout" | "stderr") => void;
}

export interface RunResult {
  /** Null if the command did not exit by itself. */
  code: number | null;
  stdout: string;
  stderr: string;
  ms: number;
  timedOut: boolean;
  /** Output was dropped for being past `maxBytes`. */
  truncated: boolean;
  /** Why the command could not start. */
  error?: string;
}

const graceMs = 500;
const running = resident("process.groups", () => new Set<number>());

process.once("exit", () => {
  for (const pid of running()) endTree(pid, "SIGKILL");
});

/**
 * Runs a shell command line, or a program with its arguments, in a process group of its own.
 * A timeout or an abort ends the whole group. It never rejects.
 */
export function run(command: Runnable, options: RunOptions): Promise<RunResult> {
  const { cwd, env, stdin, timeoutMs = 600_000, signal, maxBytes = 2 ** 20, onOutput } = options;
  const started = performance.now();
  const output = { stdout: { chunks: [] as Buffer[], size: 0 }, stderr: { chunks: [] as Buffer[], size: 0 } };
  let timedOut = false;
  const result = (code: number | null, error?: unknown): RunResult => ({
    code: timedOut ? null : code,
    stdout: Buffer.concat(output.stdout.chunks).toString(),
    stderr: Buffer.concat(output.stderr.chunks).toString(),
    ms: performance.now() - started,
    timedOut,
    truncated: Math.max(output.stdout.size, output.stderr.size) > maxBytes,
    error: error === undefined ? undefined : messageOf(error),
  });

  return new Promise<RunResult>((resolve, reject) => {
    signal?.throwIfAborted();
    const child = launch(command, cwd, env);
    child.on("error", reject);
    const { pid } = child;
    if (pid === undefined) return;
    running().add(pid);
    options.onStart?.(pid);

    for (const name of ["stdout", "stderr"] as const) {
      const kept = output[name];
      child[name].on("data", (chunk: Buffer) => {
        if (kept.size < maxBytes) kept.chunks.push(chunk.subarray(0, maxBytes - kept.size));
        kept.size += chunk.length;
        onOutput?.(chunk, name);
      });
    }
    child.stdin.on("error", () => {}).end(stdin);

    let ending = false;
    const timers: NodeJS.Timeout[] = [];
    const end = (): void => {
      ending = true;
      endTree(pid, "SIGTERM");
      timers.push(setTimeout(endTree, graceMs, pid, "SIGKILL"));
    };
    const deadline = setTimeout(
      () => {
        timedOut = true;
        end();
      },
      Math.min(timeoutMs, 2 ** 31 - 1),
    );
    signal?.addEventListener("abort", end);

    // A background child can hold the pipes open long after the command itself has exited.
    child.on("exit", () => {
      clearTimeout(deadline);
      const letGo = (): void => void setImmediate(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy()));
      timers.push(setTimeout(letGo, graceMs));
    });
    child.on("close", (code) => {
      if (ending) endTree(pid, "SIGKILL");
      running().delete(pid);
      timers.forEach(clearTimeout);
      signal?.removeEventListener("abort", end);
      resolve(result(ending ? null : code));
    });
  }).catch((error: unknown) => result(null, error));
}
