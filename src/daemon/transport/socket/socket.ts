import { timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import type { Env } from "../../../lib/dirs.ts";
import { attempt, messageOf } from "../../../lib/errors.ts";
import { maxEventSize } from "../../../runtime/request.ts";
import { type Endpoint, heartbeatMs, type Serve } from "../../endpoint.ts";
import { readLines } from "./lines.ts";

type Secrets = Pick<Endpoint, "clientSecret" | "daemonSecret">;

const sameSecret = (given: string, secret: string): boolean =>
  attempt(() => timingSafeEqual(Buffer.from(given), Buffer.from(secret))) ?? false;

function handleConnection(socket: Socket, { clientSecret, daemonSecret }: Secrets, serve: Serve): void {
  let authenticated = false;
  // A client sends its environment again only if it differs.
  let env: Env = {};

  const respond = async (line: string): Promise<void> => {
    const gone = new AbortController();
    const heartbeat = setInterval(() => socket.write("\n"), heartbeatMs);
    let finished = false;
    const finish = (reply?: object): void => {
      if (finished) return;
      finished = true;
      if (reply && socket.writable) socket.write(`${JSON.stringify(reply)}\n`);
      clearInterval(heartbeat);
      socket.off("close", leave);
    };
    const leave = (): void => {
      finish();
      gone.abort();
    };
    socket.on("close", leave);
    try {
      const request = JSON.parse(line);
      env = request.env ?? env;
      await serve({ ...request, env }, gone.signal, (text) => finish({ text }));
    } catch (error) {
      finish({ error: messageOf(error) });
    }
  };

  socket.setTimeout(10_000, () => socket.destroy()).on("error", () => {});
  readLines(
    socket,
    () => (authenticated ? 4 * maxEventSize : 200),
    (line) => {
      if (authenticated) return void respond(line);
      authenticated = sameSecret(line, clientSecret);
      if (authenticated) socket.setTimeout(0).write(`${daemonSecret}\n`);
      else socket.destroy();
    },
  );
}

/** The daemon's side of a `Connection`, in lines: the two secrets, then requests, heartbeats and replies. Resolves to the port. */
export async function listenOnLoopback(secrets: Secrets, serve: Serve): Promise<number> {
  const server = createServer({ noDelay: true }, (socket) => handleConnection(socket, secrets, serve)).listen(
    0,
    "127.0.0.1",
  );
  await once(server, "listening");
  return (server.address() as AddressInfo).port;
}
