import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Dirs, dirsOf, type Env } from "../../../lib/dirs.ts";
import { attempt } from "../../../lib/errors.ts";
import { listFolder, makePrivateDir, statOf } from "../../../lib/fs/files.ts";
import { startDetached } from "../../../lib/self.ts";
import type { Request } from "../../../runtime/request.ts";
import { type DaemonStatus, type Endpoint, readEndpoint, runDir, silenceMs, startBackoffFile } from "../../endpoint.ts";
import { connectToDaemon } from "./connection.ts";

/** Resolves to undefined if the daemon is dead, silent, or not the one that wrote the endpoint. */
export async function askDaemon(
  endpoint: Endpoint | undefined,
  request: Request,
  timeoutMs = silenceMs,
): Promise<string | undefined> {
  const connection = await connectToDaemon(endpoint, timeoutMs);
  return connection?.ask(request).finally(connection.close);
}

/** A start that failed is not tried again for this long. */
const startBackoffMs = 10_000;

/** The variables that the daemon inherits. It outlives the session, and each request brings the session's own environment. */
const daemonVariables =
  /^(HOME|USERPROFILE|SystemRoot|PATH|TMPDIR|TZ|LANG|XDG_\w+|TENTERHOOK_(IDLE|DEBUG)|NODE_EXTRA_CA_CERTS)$/i;

/** Starts the daemon, unless a start is under way or has just failed. Does not wait for it, and never throws. */
export function startDaemon(env: Env): void {
  const dirs = dirsOf(env);
  const backoff = startBackoffFile(dirs);
  attempt(() => {
    makePrivateDir(runDir(dirs));
    const lastStart = statOf(backoff);
    if (lastStart && Math.abs(Date.now() - lastStart.mtimeMs) > startBackoffMs) rmSync(backoff);
    writeFileSync(backoff, "", { flag: "wx", mode: 0o600 });
    const kept = Object.fromEntries(Object.entries(env).filter(([name]) => daemonVariables.test(name)));
    // A heap that grows slowly, one helper thread and one malloc arena keep it small.
    const nodeFlags = ["--max-semi-space-size=1", "--heap-growing-percent=30", "--v8-pool-size=1"];
    startDetached("daemon.cjs", [], { env: { ...kept, MALLOC_ARENA_MAX: "1" }, nodeFlags });
  });
}

const sendControl = (endpoint: Endpoint | undefined, name: string): Promise<string | undefined> =>
  askDaemon(endpoint, { route: "daemon", name, body: "", env: {} });

export async function daemonStatus(dirs: Dirs, build?: string): Promise<DaemonStatus | undefined> {
  const text = await sendControl(readEndpoint(dirs, build), "status");
  return text === undefined ? undefined : JSON.parse(text);
}

/** Every build that has had a daemon here. */
export const daemonBuilds = (dirs: Dirs): string[] => listFolder(join(dirs.state, "run"));

async function waitWhile(condition: () => unknown): Promise<void> {
  for (let waited = 0; (await condition()) && waited < 5000; waited += 10)
    await new Promise((tick) => setTimeout(tick, 10));
}

const whileStarting = (dirs: Dirs): Promise<void> => waitWhile(() => statOf(startBackoffFile(dirs)));

/** Starts the daemon if need be, and waits for it. Undefined if it does not come up. */
export async function ensureDaemon(env: Env): Promise<DaemonStatus | undefined> {
  const dirs = dirsOf(env);
  const running = await daemonStatus(dirs);
  if (running) return running;
  startDaemon(env);
  await whileStarting(dirs);
  return daemonStatus(dirs);
}

/** Stops the daemons of every build, and resolves to their pids. */
export async function stopDaemons(dirs: Dirs): Promise<number[]> {
  await whileStarting(dirs);
  const stopped: number[] = [];
  for (const build of daemonBuilds(dirs)) {
    const endpoint = readEndpoint(dirs, build);
    if (!endpoint || (await sendControl(endpoint, "stop")) === undefined) continue;
    await waitWhile(() => sendControl(endpoint, "status"));
    stopped.push(endpoint.pid);
  }
  return stopped;
}
