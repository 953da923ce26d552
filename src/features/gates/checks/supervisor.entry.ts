// Runs one check, and ends all that it started: when it exits, at its timeout, or when the process that asked for it
// dies, which closes this one's stdin.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import { attempt, messageOf } from "../../../lib/errors.ts";
import { isWindows } from "../../../lib/paths.ts";
import { endTree, launch } from "../../../lib/process/launch.ts";
import type { Supervised } from "./supervise.ts";

const graceMs = 500;

/** Processes that left the check's group still carry its mark. Only Linux and macOS show others' environments. */
function strays(mark: string): number[] {
  if (process.platform === "darwin") {
    const listed = spawnSync("/bin/ps", ["-xEww", "-o", "pid=,command="], { encoding: "utf8", maxBuffer: 2 ** 28 });
    return (listed.stdout ?? "").split("\n").flatMap((line) => (line.includes(mark) ? Number.parseInt(line, 10) : []));
  }
  const pids = (attempt(() => readdirSync("/proc")) ?? []).map(Number).filter(Boolean);
  return pids.filter((pid) => attempt(() => readFileSync(`/proc/${pid}/environ`).includes(mark)));
}

function couldNotStart(error: unknown): void {
  process.stderr.write(`${messageOf(error)}\n`, () => process.exit(127));
}

function supervise({ command, env, cwd, input, timeoutMs, mark }: Supervised): void {
  const child = launch(command, cwd, env).on("error", couldNotStart);
  const { pid } = child;
  if (!pid) return;
  child.stdin.on("error", () => {}).end(input);
  child.stdout.pipe(process.stdout);
  child.stderr.pipe(process.stderr);
  const closed = new Promise((resolve) => child.on("close", resolve));
  const pause = (): Promise<unknown> => new Promise((resolve) => setTimeout(resolve, graceMs));

  /** Says whether anything was left to end. */
  const signalAll = (signal: NodeJS.Signals): boolean => {
    const others = strays(mark);
    const inGroup = !isWindows && attempt(() => process.kill(-pid, 0));
    endTree(pid, signal);
    for (const other of others) attempt(() => process.kill(other, signal));
    return Boolean(inGroup || others.length);
  };
  let ending = false;
  const end = async (code: number): Promise<void> => {
    if (ending) return;
    ending = true;
    if (signalAll("SIGTERM")) await pause().then(() => signalAll("SIGKILL"));
    // A process that nobody could end may hold the pipes open.
    await Promise.race([closed, pause().then(pause)]);
    process.stdout.write("", () => process.stderr.write("", () => process.exit(code)));
  };
  child.on("exit", (code, signal) => end(code ?? 128 + (signal ? constants.signals[signal] : 0)));
  // The process that asked keeps the time as well, and knows a timeout by its own clock.
  setTimeout(end, Math.min(timeoutMs + graceMs, 2 ** 31 - 1), 1);
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => end(1));
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => end(1));
  process.stdin.on("end", () => end(1));
}

let received = "";
process.stdin.setEncoding("utf8").on("data", (text: string) => {
  received += text;
  try {
    if (text.endsWith("\n")) supervise(JSON.parse(received));
  } catch (error) {
    couldNotStart(error);
  }
});
