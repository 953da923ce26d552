import type { Dirs, Env } from "../../lib/dirs.ts";
import { messageOf } from "../../lib/errors.ts";
import { retry } from "../../lib/retry.ts";
import { type Registry, syncedTables } from "../../store/tables.ts";
import { isRetryable } from "./client.ts";
import { connectionInEnv, hubOf } from "./connection.ts";
import { reportSession, routeOf, sendRoute } from "./sync.ts";
import { openSyncQueue } from "./sync-queue.ts";

interface Options {
  /** A session of this environment, in case none of its events has said so. */
  session?: string;
  patienceMs?: number;
}

/** Sends what waits, for a machine that may be about to go. Resolves to why something is left, if it is. */
export async function flushToHub(
  dirs: Dirs,
  env: Env,
  registry: Registry,
  options: Options = {},
): Promise<string | undefined> {
  const { session, patienceMs = 10_000 } = options;
  const [hub, inEnv] = [hubOf(dirs, env), connectionInEnv(env)];
  if (!hub) return undefined;
  const send = async (): Promise<undefined> => {
    if (inEnv && session) await reportSession(dirs, registry, session, inEnv);
    for (const tables of registry) if (syncedTables([tables]).length) await tables.beforeRead?.(dirs);
    await sendRoute(await openSyncQueue(dirs, registry), inEnv ? routeOf(inEnv) : hub.url, hub);
  };
  return retry(send, { when: isRetryable, forMs: patienceMs }).catch(messageOf);
}
