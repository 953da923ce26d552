import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { features } from "../features/index.ts";
import { followUserConfig } from "../install/follow.ts";
import { type Dirs, dirsOf, type Env } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { makePrivateDir, stampOf, statOf, writeAtomic } from "../lib/fs/files.ts";
import { randomHex } from "../lib/hash.ts";
import { lazy } from "../lib/memo.ts";
import { buildId, packageDir } from "../lib/self.ts";
import { parseDuration } from "../lib/text/duration.ts";
import { answer } from "../runtime/answer.ts";
import type { PeriodicTask } from "../sdk/feature.ts";
import { oncePerEvent } from "./dedupe.ts";
import {
  type DaemonStatus,
  type Endpoint,
  endpointFile,
  readEndpoint,
  runDir,
  type Serve,
  startLock,
} from "./endpoint.ts";
import { directFile, directRoute } from "./transport/direct/address.ts";
import type { Direct } from "./transport/direct/listener.ts";
import { listenOnFifos } from "./transport/relay/fifo.ts";
import { quietBatches } from "./transport/relay/quiet.ts";
import { daemonStatus } from "./transport/socket/client.ts";
import { listenOnLoopback } from "./transport/socket/socket.ts";

const defaultIdleMs = 30 * 60_000;
const tickMs = 500;
const loggingMs = 200;

/** Runs each chore now and then at its interval. The result says whether one asks the daemon to stay. */
function startChores(chores: readonly PeriodicTask[], dirs: Dirs): () => boolean {
  const busy = new Set<PeriodicTask>();
  const repeat = async (chore: PeriodicTask): Promise<void> => {
    busy.add(chore);
    // A chore must not bring back a state folder that was deleted.
    const result = statOf(runDir(dirs)) && (await chore.run(dirs).catch(() => undefined));
    if (result !== "busy") busy.delete(chore);
    setTimeout(repeat, chore.everyMs, chore);
  };
  for (const chore of chores) void repeat(chore);
  return () => busy.size > 0;
}

/** Makes this daemon the one that clients and relays find, and clears away those before it. */
function publish(dirs: Dirs, endpoint: Endpoint, instance: string): void {
  writeAtomic(endpointFile(dirs), JSON.stringify(endpoint));
  writeAtomic(join(runDir(dirs), "live"), `${instance}\n`);
  for (const name of readdirSync(runDir(dirs))) {
    if (name.startsWith("daemon-") && name !== instance)
      attempt(() => rmSync(join(runDir(dirs), name), { recursive: true }));
  }
}

export async function runDaemon(env: Env): Promise<void> {
  const dirs = dirsOf(env);
  if (!statOf(runDir(dirs))) return;
  if (await daemonStatus(dirs)) return rmSync(startLock(dirs), { force: true });

  const instance = `daemon-${randomHex(4)}`;
  const folder = join(runDir(dirs), instance);
  makePrivateDir(folder);
  const markBatches = quietBatches(folder);
  const isCurrent = (): boolean => readEndpoint(dirs)?.pid === process.pid && statOf(folder) !== undefined;
  const leave = (): never => {
    const own = isCurrent() ? [join(runDir(dirs), "live"), endpointFile(dirs)] : [];
    for (const path of [folder, ...own]) attempt(() => rmSync(path, { recursive: true }));
    process.exit(0);
  };

  const once = oncePerEvent();
  let directListener: Direct | undefined;
  const direct = lazy(async () => {
    directListener = (await import("./transport/direct/listener.ts")).directListener(dirs, env, serve);
    return directListener;
  });
  const holdsDirectPort = async (): Promise<boolean> =>
    statOf(directFile(dirs)) !== undefined && (await direct()).hold();

  let active = 0;
  let events = 0;
  let lastActive = performance.now();
  const serve: Serve = async (request, signal, reply) => {
    if (request.route === "daemon") {
      const status: DaemonStatus = {
        pid: process.pid,
        build: buildId(),
        uptimeMs: performance.now(),
        events,
        rssBytes: process.memoryUsage.rss(),
        direct: await holdsDirectPort(),
      };
      reply(JSON.stringify(status));
      if (request.name === "stop") setTimeout(leave, 20);
      return;
    }
    active++;
    events++;
    try {
      if (request.route === directRoute) {
        (await direct()).remember(request);
        if (request.name === "UserPromptSubmit" && !(await holdsDirectPort())) {
          return reply(await (await import("./transport/direct/lost.ts")).leaveDirectRoute(request.env));
        }
      }
      const { text, watch, seen } = await once(request, () => answer(request, { resident: true, signal }));
      if (seen) markBatches(seen);
      if (seen?.outcome.verdict) {
        // Decisions are rare, and whoever has been given one expects to find it in the log.
        const watched = watch?.();
        await Promise.race([watched, sleep(loggingMs)]);
        reply(text);
        await watched;
      } else {
        reply(text);
        // The reply wakes its reader on this core. Going on at once would keep that waiting.
        await sleep(1);
        await watch?.();
      }
      const name = seen?.incoming.event.hook_event_name;
      if (name === "SessionStart" || name === "UserPromptSubmit") await followUserConfig(request.env);
    } finally {
      active--;
      lastActive = performance.now();
    }
  };

  const secrets = { clientSecret: randomHex(32), daemonSecret: randomHex(32) };
  const port = await listenOnLoopback(secrets, serve);
  // Where there are no FIFOs, as on Windows, every hook goes through Node.
  if (process.platform !== "win32") attempt(() => listenOnFifos(folder, serve));
  await holdsDirectPort();
  publish(dirs, { pid: process.pid, build: buildId(), port, ...secrets }, instance);
  rmSync(startLock(dirs), { force: true });

  // One feature's stray rejection must not cost every session its daemon.
  process
    .on("unhandledRejection", () => {})
    .on("SIGTERM", leave)
    .on("SIGINT", leave);
  const choresBusy = startChores(
    features.flatMap(({ periodic }) => periodic ?? []),
    dirs,
  );
  const idleMs = parseDuration(env.TENTERHOOK_IDLE ?? "") ?? defaultIdleMs;
  const ownFiles = (): string => stampOf(join(packageDir, "dist/build-id"));
  const filesAtStart = ownFiles();
  setInterval(() => {
    if (active) return;
    const idle = performance.now() - lastActive > idleMs && !choresBusy() && !directListener?.hasSessions();
    if (idle || !isCurrent() || ownFiles() !== filesAtStart) leave();
  }, tickMs);
}
