import { type StdioOptions, spawn } from "node:child_process";
import type { Socket } from "node:net";
import type { Env } from "../dirs.ts";
import { isWindows } from "../paths.ts";
import { resident } from "../resident.ts";
import { endTree } from "./launch.ts";

/** A Node program in a child process that takes messages. */
export interface Worker<Request> {
  /** A message to a worker that has ended is dropped: `onEnd` tells of that. */
  send(request: Request): void;
  isConnected(): boolean;
  /** The process groups that `kill` ends: its own, and any that are added. */
  groups: Set<number>;
  kill(): void;
}

export interface WorkerEnd {
  code?: number | null;
  signal?: NodeJS.Signals | null;
  /** Why it could not start. */
  error?: Error;
}

export interface WorkerOptions<Reply> {
  cwd: string;
  env: Env;
  /** The descriptor that gets what it prints. None by default. */
  output?: number;
  /** Descriptors that it inherits, as 4 and up. */
  descriptors?: number[];
  onMessage(reply: Reply): void;
  /** Called once. */
  onEnd(end: WorkerEnd): void;
}

const alive = resident("process.workers", () => new Set<Pick<Worker<unknown>, "kill">>());
process.once("exit", () => {
  for (const worker of alive()) worker.kill();
});

/** Starts Node with these arguments. The worker never keeps this process alive, and does not outlive it. */
export function startWorker<Request extends object, Reply>(
  args: readonly string[],
  { cwd, env, output, descriptors = [], onMessage, onEnd }: WorkerOptions<Reply>,
): Worker<Request> {
  const stdio: StdioOptions = ["ignore", output ?? "ignore", output ?? "ignore", "ipc", ...descriptors];
  const child = spawn(process.execPath, args, {
    cwd,
    env,
    stdio,
    detached: !isWindows,
    windowsHide: true,
  });
  const groups = new Set(child.pid ? [child.pid] : []);
  const worker: Worker<Request> = {
    send: (request) => void child.send?.(request, () => {}),
    isConnected: () => child.connected,
    groups,
    kill() {
      for (const pid of groups) endTree(pid);
      groups.clear();
    },
  };
  const ended = (end: WorkerEnd): void => {
    if (!alive().delete(worker)) return;
    worker.kill();
    onEnd(end);
  };
  alive().add(worker);
  child
    // Code that the worker loads can send messages too, of any type.
    .on("message", (reply) => typeof reply === "object" && reply && onMessage(reply as Reply))
    .on("error", (error) => ended({ error }))
    .on("exit", (code, signal) => ended({ code, signal }))
    .unref();
  (child.channel as Socket | undefined)?.unref();
  return worker;
}
