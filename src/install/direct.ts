import { once } from "node:events";
import { createServer } from "node:net";
import { type DirectAddress, readDirectAddress } from "../daemon/transport/direct/address.ts";
import { daemonStatus } from "../daemon/transport/socket/client.ts";
import type { Dirs } from "../lib/dirs.ts";
import { Failure } from "../lib/errors.ts";
import { randomHex } from "../lib/hash.ts";
import { buildId } from "../lib/self.ts";

export async function isFree(port: number): Promise<boolean> {
  const server = createServer().listen(port, "127.0.0.1");
  const listening = await once(server, "listening").then(
    () => true,
    () => false,
  );
  await new Promise((closed) => server.close(closed));
  return listening;
}

/** The current address if it still works, and otherwise a new one, below the range of ephemeral ports. */
export async function chooseDirectAddress(dirs: Dirs): Promise<DirectAddress> {
  const build = buildId();
  const known = readDirectAddress(dirs);
  if (known && ((await daemonStatus(dirs, known.build))?.direct || (await isFree(known.port))))
    return { ...known, build };
  for (let tries = 0; tries < 20; tries++) {
    const port = 20_000 + Math.floor(Math.random() * 10_000);
    if (await isFree(port)) return { port, token: randomHex(24), build };
  }
  throw new Failure("No loopback port could be opened for the direct hooks. Run `tenterhook init` without --direct.");
}
