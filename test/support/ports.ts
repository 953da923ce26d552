import { once } from "node:events";
import { createServer } from "node:net";

/** A loopback port that was free a moment ago, for a server that must come back on the same one. */
export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

export async function isFree(port) {
  const server = createServer().listen(port, "127.0.0.1");
  const listening = await once(server, "listening").then(
    () => true,
    () => false,
  );
  await new Promise((closed) => server.close(closed));
  return listening;
}
