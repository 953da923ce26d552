import type { Env } from "../../../lib/dirs.ts";
import { Failure } from "../../../lib/errors.ts";
import type { Request } from "../../../runtime/request.ts";
import { type Endpoint, silenceMs } from "../../endpoint.ts";
import { readLines } from "./lines.ts";

/** A connection to the daemon, for one request at a time. */
export interface Connection {
  readonly open: boolean;
  /** Resolves to undefined if the daemon dies or falls silent. */
  ask(request: Request): Promise<string | undefined>;
  close(): void;
}

/** Resolves to undefined if the daemon is dead, silent, or not the one that wrote the endpoint. */
export async function connectToDaemon(
  endpoint: Endpoint | undefined,
  timeoutMs = silenceMs,
): Promise<Connection | undefined> {
  if (!endpoint) return undefined;
  const { connect } = await import("node:net");
  const socket = connect({ host: "127.0.0.1", port: endpoint.port, noDelay: true });
  let authenticated = false;
  let onLine: ((line?: string) => void) | undefined;
  socket.on("error", () => {}).on("close", () => onLine?.());
  readLines(
    socket,
    () => (authenticated ? Number.POSITIVE_INFINITY : 200),
    (line) => onLine?.(line),
  );

  const exchange = (sent: string): Promise<string | undefined> =>
    new Promise((resolve) => {
      if (socket.destroyed) return resolve(undefined);
      socket.write(`${sent}\n`);
      const silence = setTimeout(() => socket.destroy(), timeoutMs);
      onLine = (line) => {
        // Until the other side has proved itself, nothing that it sends counts as a heartbeat.
        if (line === "" && authenticated) return void silence.refresh();
        clearTimeout(silence);
        onLine = undefined;
        resolve(line);
      };
    });

  authenticated = (await exchange(endpoint.clientSecret)) === endpoint.daemonSecret;
  if (!authenticated) return void socket.destroy();
  let sentEnv: Env | undefined;
  return {
    get open() {
      return !socket.destroyed;
    },
    async ask(request) {
      const env = request.env === sentEnv ? undefined : request.env;
      sentEnv = request.env;
      const line = await exchange(JSON.stringify({ ...request, env }));
      const { text, error } = JSON.parse(line ?? "{}");
      if (error) throw new Failure(error);
      return text;
    },
    close: () => void socket.destroy(),
  };
}
