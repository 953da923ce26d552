import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { features } from "../features/index.ts";
import { type Dirs, dirsOf, type Env } from "../lib/dirs.ts";
import { attempt, Failure } from "../lib/errors.ts";
import { makePrivateDir, stampOf, statOf, writeAtomic } from "../lib/fs/files.ts";
import { randomHex } from "../lib/hash.ts";
import { log, logError, logFailure, logWritten } from "../lib/log.ts";
import { repeat } from "../lib/periodic.ts";
import { rssBytes } from "../lib/process/process.ts";
import { residentSizes } from "../lib/resident.ts";
import { buildId, packageDir } from "../lib/self.ts";
import { parseDuration } from "../lib/text/duration.ts";
import { activity } from "./activity.ts";
import {
  type DaemonStatus,
  type Endpoint,
  endpointFile,
  readEndpoint,
  runDir,
  type Serve,
  startBackoffFile,
} from "./endpoint.ts";
import { startPeriodicTasks } from "./periodic.ts";
import { eventServer } from "./serve.ts";
import { listenOnFifos } from "./transport/relay/fifo.ts";
import { daemonStatus } from "./transport/socket/client.ts";
import { listenOnLoopback } from "./transport/socket/socket.ts";

const defaultIdleMs = 30 * 60_000;
const exitCheckMs = 500;

/** What is fixed when a daemon starts. All that changes afterwards is in the resident state (`lib/resident.ts`). */
interface Daemon {
  dirs: Dirs;
  /** The name of `folder`. */
  instance: string;
  /** Holds this daemon's FIFOs and marks. */
  folder: string;
  idleMs: number;
  buildStamp: string;
  serveEvent: Serve;
}

/** Without the Node that it runs on, which an upgrade can remove, a daemon could start no worker. */
const buildStamp = (): string => (statOf(process.execPath) ? stampOf(join(packageDir, "dist/build-id")) : "");

const isCurrent = ({ dirs, folder }: Daemon): boolean =>
  readEndpoint(dirs)?.pid === process.pid && statOf(folder) !== undefined;

/** Makes this daemon the one that clients and relays find, and deletes the folders of those before it. */
function publish({ dirs, instance }: Daemon, endpoint: Endpoint): void {
  writeAtomic(endpointFile(dirs), JSON.stringify(endpoint));
  writeAtomic(join(runDir(dirs), "live"), `${instance}\n`);
  for (const name of readdirSync(runDir(dirs))) {
    if (name.startsWith("daemon-") && name !== instance)
      attempt(() => rmSync(join(runDir(dirs), name), { recursive: true }));
  }
}

async function exit(daemon: Daemon, reason: string): Promise<never> {
  const { dirs, folder } = daemon;
  log(dirs, "info", "daemon", `Exited: ${reason}.`);
  await logWritten();
  const published = isCurrent(daemon) ? [join(runDir(dirs), "live"), endpointFile(dirs)] : [];
  for (const path of [folder, ...published]) attempt(() => rmSync(path, { recursive: true }));
  process.exit(0);
}

function reasonToExit(daemon: Daemon): string | undefined {
  const { inFlight, lastServedAt, busyTasks } = activity();
  if (inFlight) return undefined;
  if (!isCurrent(daemon)) return "another daemon took its place, or its files were deleted";
  if (buildStamp() !== daemon.buildStamp) return "its build was replaced or deleted";
  const idle = performance.now() - lastServedAt > daemon.idleMs && !busyTasks.size;
  return idle ? "it was idle" : undefined;
}

const statusOf = (): DaemonStatus => ({
  pid: process.pid,
  build: buildId(),
  uptimeMs: performance.now(),
  events: activity().served,
  rssBytes: rssBytes(),
  state: residentSizes(),
});

async function handle(daemon: Daemon, ...[request, signal, reply]: Parameters<Serve>): Promise<void> {
  if (request.route === "daemon") {
    reply(JSON.stringify(statusOf()));
    if (request.name === "stop") setTimeout(exit, 20, daemon, "it was told to stop");
    return;
  }
  activity().inFlight++;
  activity().served++;
  try {
    await daemon.serveEvent(request, signal, reply);
  } catch (error) {
    // A `Failure` of a query is its answer, which the command that asked prints.
    if (!(request.route === "query" && error instanceof Failure))
      logError(daemon.dirs, `${request.route} ${request.name ?? "event"}`, error);
    throw error;
  } finally {
    activity().inFlight--;
    activity().lastServedAt = performance.now();
  }
}

/** Starts the transports and the periodic tasks. The process then lives until `reasonToExit` finds one, or a signal comes. */
export async function runDaemon(env: Env): Promise<void> {
  const dirs = dirsOf(env);
  if (!statOf(runDir(dirs))) return;
  if (await daemonStatus(dirs)) return rmSync(startBackoffFile(dirs), { force: true });

  const instance = `daemon-${randomHex(4)}`;
  const folder = join(runDir(dirs), instance);
  makePrivateDir(folder);
  const serve: Serve = (...args) => handle(daemon, ...args);
  const daemon: Daemon = {
    dirs,
    instance,
    folder,
    idleMs: parseDuration(env.TENTERHOOK_IDLE ?? "") ?? defaultIdleMs,
    buildStamp: buildStamp(),
    serveEvent: eventServer(dirs, folder),
  };

  const secrets = { clientSecret: randomHex(32), daemonSecret: randomHex(32) };
  const port = await listenOnLoopback(secrets, serve);
  try {
    // Where there are no FIFOs, as on Windows, every hook goes through Node.
    if (process.platform !== "win32") listenOnFifos(folder, serve);
  } catch (error) {
    logError(dirs, "relay", error);
  }
  publish(daemon, { pid: process.pid, build: buildId(), port, ...secrets });
  rmSync(startBackoffFile(dirs), { force: true });
  log(dirs, "info", "daemon", `Started: build ${buildId()}, Node ${process.version}.`);

  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => exit(daemon, `it got ${signal}`));
  startPeriodicTasks(
    features.flatMap(({ periodic }) => periodic ?? []),
    dirs,
  );
  const exitIfDue = (): Promise<never> | undefined => {
    const reason = reasonToExit(daemon);
    return reason ? exit(daemon, reason) : undefined;
  };
  void repeat(exitIfDue, { everyMs: exitCheckMs, onError: logFailure(dirs, "daemon") });
}
