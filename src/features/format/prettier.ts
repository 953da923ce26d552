import { type ChildProcess, fork } from "node:child_process";
import { dirname, join } from "node:path";
import type { Dirs, Env } from "../../lib/dirs.ts";
import { Failure } from "../../lib/errors.ts";
import { stampOf } from "../../lib/fs/files.ts";
import { programPath } from "../../lib/self.ts";
import { formatDuration } from "../../lib/text/duration.ts";

export interface Job {
  id: number;
  file: string;
  text: string;
  ignoreFiles: string[];
}

export type Reply = { id: number; text?: string; error?: string };

interface Worker {
  child: ChildProcess;
  stamp: string;
  waiting: Map<number, (reply: Omit<Reply, "id">) => void>;
}

interface Installation {
  /** The folder of the project's `prettier` package. */
  folder: string;
  config: string;
  dirs: Dirs;
  env: Env;
}

const maxWorkers = 4;

/** By config file, the least recently used first. */
const workers = new Map<string, Worker>();
let jobs = 0;

process.once("exit", () => {
  for (const { child } of workers.values()) child.kill("SIGKILL");
});

function start({ folder, config, dirs, env }: Installation, stamp: string): Worker {
  // Plugins are looked for from the working folder.
  const options = { cwd: dirname(config), env, execArgv: [], windowsHide: true };
  const child = fork(programPath("prettier.js", dirs), [folder], {
    ...options,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const worker: Worker = { child, stamp, waiting: new Map() };
  const gone = (): void => {
    if (workers.get(config) === worker) workers.delete(config);
    for (const settle of worker.waiting.values()) settle({ error: "its process ended" });
  };
  child
    .on("message", (reply: Reply) => worker.waiting.get(reply.id)?.(reply))
    .on("error", gone)
    .on("disconnect", gone);
  return worker;
}

function workerFor(installation: Installation): Worker {
  const { folder, config } = installation;
  // A config that is a module, like Prettier itself, is loaded once a process.
  const stamp = [config, join(folder, "package.json")].map(stampOf).join();
  const known = workers.get(config);
  if (known?.stamp !== stamp) known?.child.kill("SIGKILL");
  const worker = known?.stamp === stamp ? known : start(installation, stamp);
  workers.delete(config);
  workers.set(config, worker);
  for (const { child, waiting } of [...workers.values()].slice(0, -maxWorkers))
    if (!waiting.size) child.kill("SIGKILL");
  return worker;
}

/** Formats text in a child process that keeps Prettier loaded, so that it neither blocks nor swells the daemon. */
export function formatWithPrettier(
  installation: Installation,
  job: Omit<Job, "id">,
  timeoutMs: number,
): Promise<string> {
  const { child, waiting } = workerFor(installation);
  const id = ++jobs;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      waiting.get(id)?.({ error: `it timed out after ${formatDuration(timeoutMs)}` });
      child.kill("SIGKILL");
    }, timeoutMs);
    waiting.set(id, ({ text, error }) => {
      clearTimeout(timer);
      waiting.delete(id);
      if (text === undefined) reject(new Failure(error));
      else resolve(text);
    });
    child.send({ id, ...job } satisfies Job);
  });
}
