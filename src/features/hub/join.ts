import { rmSync } from "node:fs";
import type { Dirs } from "../../lib/dirs.ts";
import { Failure, UsageError } from "../../lib/errors.ts";
import { writeAtomic } from "../../lib/fs/files.ts";
import type { Registry } from "../../store/tables.ts";
import { type Caller, callerReply } from "./caller.ts";
import { askHub, hubAddress } from "./client.ts";
import { connectionFile, type SavedConnection, savedConnection } from "./connection.ts";
import { addRoute, openSyncQueue, removeRoute } from "./sync-queue.ts";

/** Saves a token once the hub has accepted it. Tokens of other roles for the same hub stay. */
export async function joinHub(
  dirs: Dirs,
  registry: Registry,
  address: string,
  token: string,
): Promise<Caller & { url: string }> {
  const url = hubAddress(address).href.replace(/\/$/, "");
  if (!/^[\x21-\x7e]{1,200}$/.test(token))
    throw new UsageError("Give the token alone on stdin, as `tenterhook token add` printed it.");
  const before = savedConnection(dirs);
  if (before && before.url !== url)
    throw new Failure(`This machine is connected to ${before.url}. Run \`tenterhook connect --leave\` first.`);
  const { name, role } = await askHub({ url, token }, "me", callerReply);
  if (role === "machine") await addRoute(await openSyncQueue(dirs, registry), "", url);
  const saved: SavedConnection = { url, tokens: { ...before?.tokens, [role]: token } };
  writeAtomic(connectionFile(dirs), JSON.stringify(saved), { durable: true });
  return { url, name, role };
}

/** Forgets the tokens and what was not sent. Resolves to the hub's address, if there was one. */
export async function leaveHub(dirs: Dirs, registry: Registry): Promise<string | undefined> {
  const url = savedConnection(dirs)?.url;
  rmSync(connectionFile(dirs), { force: true });
  if (url) await removeRoute(await openSyncQueue(dirs, registry), url);
  return url;
}
