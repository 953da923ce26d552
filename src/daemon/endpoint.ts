import { join } from "node:path";
import * as v from "valibot";
import type { Dirs } from "../lib/dirs.ts";
import { buildId } from "../lib/self.ts";
import type { Request } from "../runtime/request.ts";
import { readStored, type Stored } from "../store/json.ts";

/** The interval of the heartbeats that the daemon sends while it works on a request. */
export const heartbeatMs = 500;

/** A client gives up on a daemon that is silent for this long. `relay.sh` has the same timeout. */
export const silenceMs = 2000;

/** How a Node client reaches the daemon on loopback. The file is owner-only, and each side proves that it has read it. */
export interface Endpoint {
  pid: number;
  build: string;
  port: number;
  clientSecret: string;
  daemonSecret: string;
}

const storedEndpoint: Stored<Endpoint> = v.object({
  pid: v.number(),
  port: v.number(),
  build: v.string(),
  clientSecret: v.string(),
  daemonSecret: v.string(),
});

export interface DaemonStatus {
  pid: number;
  build: string;
  uptimeMs: number;
  events: number;
  rssBytes: number;
  /** How many entries each cache and pool of its resident state holds. */
  state: Record<string, number>;
}

/** Answers through `reply`, and resolves when the work after the answer is done too. */
export type Serve = (request: Request, signal: AbortSignal, reply: (text: string) => void) => Promise<void>;

/** Each build has a folder and a daemon of its own, so after an upgrade no hook reaches the old daemon. */
export const runDir = (dirs: Dirs, build: string = buildId()): string => join(dirs.state, "run", build);

export const endpointFile = (dirs: Dirs, build?: string): string => join(runDir(dirs, build), "endpoint.json");

/** Exists from the start of a daemon until it is up. While it is fresh, no other is started. */
export const startBackoffFile = (dirs: Dirs): string => join(runDir(dirs), "starting");

export const readEndpoint = (dirs: Dirs, build?: string): Endpoint | undefined =>
  readStored(storedEndpoint, endpointFile(dirs, build));
