import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Dirs, Env } from "../../../lib/dirs.ts";
import { messageOf } from "../../../lib/errors.ts";
import { randomHex } from "../../../lib/hash.ts";
import { endTree, launch } from "../../../lib/process/launch.ts";
import type { Runnable } from "../../../lib/process/run.ts";
import { programPath } from "../../../lib/self.ts";

interface Check {
  command: Runnable;
  cwd: string;
  env: Env;
  input?: string;
  timeoutMs: number;
}

interface Ending {
  code: number | null;
  timedOut: boolean;
  /** Why it could not start. */
  error?: string;
}

type OnOutput = (chunk: Uint8Array, stream: "stdout" | "stderr") => void;

/** How long to wait for the pipes of a check that has ended. A process that nobody could end may hold them open. */
const drainMs = 1000;

/**
 * Starts `supervisor.entry.ts`, which outlives a killed daemon for long enough to end the check. Closing its stdin is
 * the one way to end a check, and so it is the same on every system. It starts beside the check, which does not wait.
 */
async function startSupervisor(dirs: Dirs, { env: { PATH }, timeoutMs }: Check, mark: string) {
  const child = spawn(process.execPath, [programPath("supervisor.cjs", dirs), mark, String(timeoutMs)], {
    env: { PATH, SystemRoot: process.env.SystemRoot, ProgramFiles: process.env.ProgramFiles },
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
    windowsHide: true,
  });
  await once(child, "spawn");
  const gone = once(child, "exit");
  child.stdin.on("error", () => {});
  return {
    watch: (pid: number | undefined): void => void child.stdin.write(String(pid ?? "")),
    endCheck(): Promise<unknown> {
      child.stdin.end();
      return gone;
    },
  };
}

async function runSupervised(
  check: Check,
  dirs: Dirs,
  signal: AbortSignal | undefined,
  onOutput: OnOutput,
): Promise<Ending> {
  signal?.throwIfAborted();
  const id = randomHex(8);
  const timeoutMs = Math.min(check.timeoutMs, 2 ** 31 - 1000);
  const supervisor = await startSupervisor(dirs, { ...check, timeoutMs }, `TENTERHOOK_CHECK=${id}`);
  try {
    const child = launch(check.command, check.cwd, { ...check.env, TENTERHOOK_CHECK: id });
    supervisor.watch(child.pid);
    child.stdin.on("error", () => {}).end(check.input);
    for (const name of ["stdout", "stderr"] as const) child[name].on("data", (chunk: Buffer) => onOutput(chunk, name));
    const closed = new Promise((resolve) => child.on("close", resolve));
    const ending = await new Promise<Ending>((resolve, reject) => {
      const timer = setTimeout(() => resolve({ code: null, timedOut: true }), timeoutMs);
      const abort = (): void => resolve({ code: null, timedOut: false });
      signal?.addEventListener("abort", abort);
      if (signal?.aborted) abort();
      child.on("error", reject).on("exit", (code, name) => {
        resolve({ code: code ?? 128 + (name ? constants.signals[name] : 0), timedOut: false });
      });
      void closed.then(() => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", abort);
      });
    });
    await supervisor.endCheck();
    // The supervisor itself may have been killed.
    if (ending.code === null && child.pid) endTree(child.pid);
    await Promise.race([closed, sleep(drainMs, undefined, { ref: false })]);
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
    return ending;
  } finally {
    await supervisor.endCheck();
  }
}

/** Runs a check, and ends all that it started. Never rejects. */
export const supervised = (
  check: Check,
  { dirs, signal }: { dirs: Dirs; signal?: AbortSignal },
  onOutput: OnOutput,
): Promise<Ending> =>
  runSupervised(check, dirs, signal, onOutput).catch((error: unknown) => ({
    code: null,
    timedOut: false,
    error: messageOf(error),
  }));
