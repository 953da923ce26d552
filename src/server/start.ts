import { once, setMaxListeners } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { sql } from "kysely";
import type { Caller } from "../features/hub/api.ts";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { codeOf, Failure, messageOf } from "../lib/errors.ts";
import { sha256 } from "../lib/hash.ts";
import { memo } from "../lib/memo.ts";
import { createApp } from "./app.ts";
import { watchChanges } from "./changes.ts";
import { isPostgres, openHubStore } from "./db/hub.ts";
import type { Hub } from "./hub.ts";
import { createMetrics } from "./metrics.ts";

export interface ServerOptions extends Partial<Pick<Hub, "url" | "rate" | "cwd" | "destinations">> {
  env: Env;
  host: string;
  /** 0 for any free one. */
  port: number;
  database?: string;
  /** A token that is good for this server alone. It is read for each request, since another process may renew it. */
  own?: Caller & { token(): string | undefined };
  log(line: string): void;
}

export interface Server {
  hub: Hub;
  /** Where it can be reached from this machine. */
  address: string;
  /** Answers the requests under way, sends waiting ones elsewhere, and resolves once `background` has ended too. */
  close(background?: Promise<unknown>): Promise<void>;
}

const drainMs = 10_000;
/** Longer than proxies keep an idle connection, or they would send a request into one that is closing. */
const keepAliveTimeout = 125_000;

function cannotListen(error: unknown, host: string, port: number): Failure {
  const cause = codeOf(error) === "EADDRINUSE" ? "it is in use. Choose another with --port" : messageOf(error);
  return new Failure(`Cannot listen on port ${port} of ${host}: ${cause}.`);
}

export async function startServer(options: ServerOptions): Promise<Server> {
  const { env, host, port, url, database, rate = 100, cwd, destinations = async () => [], own, log } = options;
  const dirs = dirsOf(env);
  const db = await openHubStore(dirs, database);
  // What a hub has acknowledged must outlast a power cut.
  const pragmas = isPostgres(database) ? [] : ["synchronous = full", "cache_size = -32000"];
  for (const pragma of pragmas) await sql.raw(`pragma ${pragma}`).execute(db);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const said = memo<void>();
  const hub: Hub = {
    db,
    dirs,
    env,
    url,
    rate,
    cwd,
    destinations,
    local: database === undefined,
    ownCaller: (token) =>
      own && token && sha256(token) === sha256(own.token() ?? "") ? { name: own.name, role: own.role } : undefined,
    channelProblems: new Map(),
    changes: watchChanges(db, isPostgres(database) ? database : undefined, closing.signal),
    metrics: createMetrics(),
    closing: closing.signal,
    complain(what, error) {
      const line = `${what}: ${messageOf(error) || codeOf(error)}`;
      const minute = new Date().toISOString().slice(0, 16);
      said(line, minute, () => log(`${minute}Z ${line}`));
    },
  };

  const server = createServer({ keepAliveTimeout, requestTimeout: 60_000 }, getRequestListener(createApp(hub).fetch));
  async function close(background?: Promise<unknown>): Promise<void> {
    closing.abort();
    // A stream's connection is idle only once the stream has ended.
    const timers = [
      setInterval(() => server.closeIdleConnections(), 50),
      setTimeout(() => server.closeAllConnections(), drainMs),
    ];
    await Promise.all([new Promise((closed) => server.close(closed)), background]);
    timers.forEach(clearTimeout);
    if (!hub.local) await db.destroy();
  }
  await once(server.listen({ port, host, backlog: 4096 }), "listening").catch(async (error: unknown) => {
    await close();
    throw cannotListen(error, host, port);
  });
  const bound = server.address() as AddressInfo;
  const name = { "0.0.0.0": "127.0.0.1", "::": "[::1]" }[bound.address];
  const address = `http://${name ?? (bound.family === "IPv6" ? `[${bound.address}]` : bound.address)}:${bound.port}`;
  return { hub, address, close };
}
