import { spawn } from "node:child_process";
import type { Dirs, Env } from "../../../lib/dirs.ts";
import { messageOf } from "../../../lib/errors.ts";
import { randomHex } from "../../../lib/hash.ts";
import type { Runnable } from "../../../lib/process/run.ts";
import { programPath } from "../../../lib/self.ts";

/** What `supervisor.entry.ts` is sent, as one line. */
export interface Supervised {
  command: Runnable;
  cwd: string;
  env: Env;
  input?: string;
  timeoutMs: number;
  /** An entry of the environment that only this check's processes have. */
  mark: string;
}

interface Ending {
  code: number | null;
  timedOut: boolean;
  /** Why the supervisor could not start. */
  error?: string;
}

/**
 * Runs a check under a supervisor, which outlives a killed daemon for long enough to end it. Closing the supervisor's
 * stdin is the one way to end a check early, and so it is the same on every system. Never rejects.
 */
export function supervised(
  check: Omit<Supervised, "mark">,
  { dirs, signal }: { dirs: Dirs; signal?: AbortSignal },
  onOutput: (chunk: Uint8Array, stream: "stdout" | "stderr") => void,
): Promise<Ending> {
  const id = randomHex(8);
  const message: Supervised = { ...check, env: { ...check.env, TENTERHOOK_CHECK: id }, mark: `TENTERHOOK_CHECK=${id}` };
  return new Promise<Ending>((resolve, reject) => {
    signal?.throwIfAborted();
    const env = { PATH: check.env.PATH, SystemRoot: process.env.SystemRoot, ProgramFiles: process.env.ProgramFiles };
    const child = spawn(process.execPath, [programPath("supervisor.js", dirs)], {
      env,
      detached: true,
      windowsHide: true,
    }).on("error", reject);
    child.stdout.on("data", (chunk: Buffer) => onOutput(chunk, "stdout"));
    child.stderr.on("data", (chunk: Buffer) => onOutput(chunk, "stderr"));
    child.stdin.on("error", () => {}).write(`${JSON.stringify(message)}\n`);

    let timedOut = false;
    const end = (): void => void child.stdin.end();
    const timer = setTimeout(
      () => {
        timedOut = true;
        end();
      },
      Math.min(check.timeoutMs, 2 ** 31 - 1),
    );
    signal?.addEventListener("abort", end);
    child.on("close", (code) => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve({ code: timedOut ? null : code, timedOut });
    });
  }).catch((error: unknown) => ({ code: null, timedOut: false, error: messageOf(error) }));
}
