import { dirname, join } from "node:path";
import type { Dirs, Env } from "../../lib/dirs.ts";
import { Failure } from "../../lib/errors.ts";
import { stampOf } from "../../lib/fs/files.ts";
import { randomHex } from "../../lib/hash.ts";
import { startWorker, type Worker } from "../../lib/process/worker.ts";
import { resident } from "../../lib/resident.ts";
import { programPath } from "../../lib/self.ts";
import { formatDuration } from "../../lib/text/duration.ts";

export interface Job {
  id: string;
  file: string;
  text: string;
  ignoreFiles: string[];
}

export type Reply = { id: string; text?: string; error?: string };

interface PrettierWorker {
  child: Worker<Job>;
  stamp: string;
  waiting: Map<string, (reply: Omit<Reply, "id">) => void>;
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
const workers = resident("format.workers", () => new Map<string, PrettierWorker>());

function start({ folder, config, dirs, env }: Installation, stamp: string): PrettierWorker {
  const waiting: PrettierWorker["waiting"] = new Map();
  const child = startWorker<Job, Reply>([programPath("prettier.cjs", dirs), folder], {
    // Plugins are looked for from the working folder.
    cwd: dirname(config),
    env,
    onMessage: (reply) => waiting.get(reply.id)?.(reply),
    onEnd() {
      if (workers().get(config)?.child === child) workers().delete(config);
      for (const settle of waiting.values()) settle({ error: "its process ended" });
    },
  });
  return { child, stamp, waiting };
}

function workerFor(installation: Installation): PrettierWorker {
  const { folder, config } = installation;
  // A config that is a module, like Prettier itself, is loaded once a process.
  const stamp = [config, join(folder, "package.json")].map(stampOf).join();
  const known = workers().get(config);
  const worker = known?.stamp === stamp && known.child.isConnected() ? known : start(installation, stamp);
  if (known !== worker) known?.child.kill();
  workers().delete(config);
  workers().set(config, worker);
  for (const { child, waiting } of [...workers().values()].slice(0, -maxWorkers)) if (!waiting.size) child.kill();
  return worker;
}

/** Formats text in a child process that keeps Prettier loaded, so that it neither blocks nor swells the daemon. */
export function formatWithPrettier(
  installation: Installation,
  job: Omit<Job, "id">,
  timeoutMs: number,
): Promise<string> {
  const { child, waiting } = workerFor(installation);
  const id = randomHex(8);
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      waiting.get(id)?.({ error: `it timed out after ${formatDuration(timeoutMs)}` });
      if (workers().get(installation.config)?.child === child) workers().delete(installation.config);
      child.kill();
    }, timeoutMs);
    waiting.set(id, ({ text, error }) => {
      clearTimeout(timer);
      waiting.delete(id);
      if (text === undefined) reject(new Failure(error));
      else resolve(text);
    });
    child.send({ id, ...job });
  });
}
