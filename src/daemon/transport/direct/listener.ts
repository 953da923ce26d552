import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { Dirs, Env } from "../../../lib/dirs.ts";
import { logError } from "../../../lib/log.ts";
import { isRunning } from "../../../lib/process/process.ts";
import { resident } from "../../../lib/resident.ts";
import { buildId } from "../../../lib/self.ts";
import { maxEventSize, type Request } from "../../../runtime/request.ts";
import type { Serve } from "../../endpoint.ts";
import { sameSecret } from "../socket/socket.ts";
import { type DirectAddress, directRoute, readDirectAddress } from "./address.ts";

export interface DirectListener {
  /** Takes the port if it is not ours yet. False if there is none, or another process has it. */
  hold(): Promise<boolean>;
  /** An `http` hook brings no environment, so this keeps the environment of the session's command hooks. */
  remember(request: Request): void;
  /** True while a session uses this route. The daemon must stay, since an `http` hook cannot restart it. */
  hasSessions(): boolean;
}

const sessionIdIn = (body: string): string => body.slice(0, 1000).match(/"session_id"\s*:\s*"([^"]*)"/)?.[1] ?? "";

const sessionEnvironments = resident("direct.sessions", () => new Map<string, Env>());

/** The daemon's side of `init --direct`. */
export function directListener(dirs: Dirs, ownEnv: Env, serve: Serve): DirectListener {
  const environments = sessionEnvironments();
  let held: { address: DirectAddress; server: Server; listening: Promise<boolean> } | undefined;

  const respond = (request: IncomingMessage, response: ServerResponse): void => {
    const name = request.url?.match(/^\/tenterhook\/(\w+)$/)?.[1];
    if (!sameSecret(request.headers.authorization ?? "", `Bearer ${held?.address.token}`))
      return void response.writeHead(401).end();
    if (!name || request.method !== "POST") return void response.writeHead(404).end();
    const gone = new AbortController();
    const chunks: Buffer[] = [];
    let size = 0;
    response.on("close", () => response.writableEnded || gone.abort());
    request.on("data", (chunk: Buffer) => {
      if (size <= 4 * maxEventSize) chunks.push(chunk);
      size += chunk.length;
    });
    request.on("end", () => {
      const body = Buffer.concat(chunks).toString();
      const env = environments.get(sessionIdIn(body));
      const reply = (text: string): void => void response.setHeader("content-type", "application/json").end(text);
      // An answer given without the session's environment must not stand in for that of a duplicate that has it.
      const known = { route: directRoute, name, body, env: env ?? ownEnv, dedupe: env !== undefined };
      serve(known, gone.signal, reply).catch(() => response.destroy());
    });
  };

  return {
    async hold() {
      const address = readDirectAddress(dirs);
      if (address?.build !== buildId()) return false;
      if (held?.address.port !== address.port || !(await held.listening)) {
        held?.server.close(() => {});
        const server = createServer({ noDelay: true, keepAliveTimeout: 0 }, respond).listen(address.port, "127.0.0.1");
        held = {
          address,
          server,
          listening: once(server, "listening").then(
            () => true,
            (error: unknown) => {
              logError(dirs, "direct route", error);
              return false;
            },
          ),
        };
      }
      held.address = address;
      return held.listening;
    },
    remember({ name, body, env }) {
      if (name === "SessionEnd") environments.delete(sessionIdIn(body));
      else if (env !== ownEnv && name !== "PreToolUse") environments.set(sessionIdIn(body), env);
    },
    hasSessions() {
      for (const [session, { CLAUDE_PID: pid }] of environments) {
        if (!isRunning(Number(pid))) environments.delete(session);
      }
      return environments.size > 0;
    },
  };
}
