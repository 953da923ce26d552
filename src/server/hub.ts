import type { HttpBindings } from "@hono/node-server";
import type { Caller } from "../features/hub/api.ts";
import type { Destination } from "../features/notify/channel.ts";
import type { Dirs, Env } from "../lib/dirs.ts";
import type { Changes } from "./changes.ts";
import type { HubDb } from "./db/hub.ts";
import type { Metrics } from "./metrics.ts";

/** One running server: a replica of a hub, or this machine's `ui`. */
export interface Hub {
  db: HubDb;
  dirs: Dirs;
  env: Env;
  /** The store is this user's own, so it also holds this machine's sessions. */
  local: boolean;
  /** The address that people and machines reach it at, when that is not where it listens. */
  url?: string;
  /** Requests a second for each token. */
  rate: number;
  /** The caller whose token is good for this server alone, and not in the database. */
  ownCaller(token: string): Caller | undefined;
  /** The folder whose hooks the map shows. */
  cwd?: string;
  /** Where the notices of machines' calls and results go, by the config as it is now. */
  destinations(): Promise<Destination[]>;
  /** Why channels of the config cannot be used, or taps on their buttons cannot be read, by what found that out. */
  channelProblems: Map<string, string[]>;
  changes: Changes;
  metrics: Metrics;
  /** Aborts when the server starts to shut down. */
  closing: AbortSignal;
  /** Tells the operator of a failure. */
  complain(what: string, error: unknown): void;
}

export interface ServerEnv {
  Bindings: HttpBindings;
  Variables: {
    caller: Caller;
    /** The caller has the token that `ui` printed, and so is the user of this machine. */
    isOwner: boolean;
    /** For an answer that lasts: the token can be revoked meanwhile. */
    stillValid(): Promise<boolean>;
  };
}
