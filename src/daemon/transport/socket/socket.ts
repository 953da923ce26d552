import { timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { attempt, messageOf } from "../../../lib/errors.ts";
import { maxEventSize } from "../../../runtime/request.ts";
import { type Endpoint, heartbeatMs, type Serve } from "../../endpoint.ts";
import { readLines } from "./lines.ts";

type Secrets = Pick<Endpoint, "clientSecret" | "daemonSecret">;

export const sameSecret = (given: string, secret: string): boolean =>
  attempt(() => timingSafeEqual(Buffer.from(given), Buffer.from(secret))) ?? false;

function handleConnection(socket: Socket, { clientSecret, daemonSecret }: Secrets, serve: Serve): void {
  const gone = new AbortController();
  let heartbeat: NodeJS.Timeout | undefined;
  const finish = (reply: object): void => {
    clearInterval(heartbeat);
    if (socket.writable) socket.end(`${JSON.stringify(reply)}\n`);
  };
  socket.setTimeout(10_000, () => socket.destroy());
  socket
    .on("error", () => {})
    .on("close", () => {
      clearInterval(heartbeat);
      gone.abort();
    });
  readLines(
    socket,
    () => (heartbeat ? 4 * maxEventSize : 200),
    async (line) => {
      if (!heartbeat) {
        if (!sameSecret(line, clientSecret)) return void socket.destroy();
        heartbeat = setInterval(() => socket.write("\n"), heartbeatMs);
        return void socket.write(`${daemonSecret}\n`);
      }
      try {
        await serve(JSON.parse(line), gone.signal, (text) => finish({ text }));
      } catch (error) {
        finish({ error: messageOf(error) });
      }
    },
  );
}

/** The daemon's side of `askDaemon`, in lines: the two secrets, a request, heartbeats, a reply. Resolves to the port. */
export async function listenOnLoopback(secrets: Secrets, serve: Serve): Promise<number> {
  const server = createServer({ noDelay: true }, (socket) => handleConnection(socket, secrets, serve)).listen(
    0,
    "127.0.0.1",
  );
  await once(server, "listening");
  return (server.address() as AddressInfo).port;
}
