import { setTimeout as sleep } from "node:timers/promises";
import type { Dirs, Env } from "../../lib/dirs.ts";
import { messageOf } from "../../lib/errors.ts";
import { currentSessions } from "../status/fleet.ts";
import { HubFailure } from "./client.ts";
import { connectionInEnv, hubOf } from "./connection.ts";
import { reportSession, routeOf, sendRoute } from "./sync.ts";

interface Options {
  /** A session of this environment, in case none of its events has said so. */
  session?: string;
  patienceMs?: number;
}

/** Sends what waits, for a machine that may be about to go. Resolves to why something is left, if it is. */
export async function flushToHub(dirs: Dirs, env: Env, options: Options = {}): Promise<string | undefined> {
  const { session, patienceMs = 10_000 } = options;
  const [hub, inEnv] = [hubOf(dirs, env), connectionInEnv(env)];
  if (!hub) return undefined;
  const until = performance.now() + patienceMs;
  for (;;) {
    try {
      if (inEnv && session) await reportSession(dirs, session, inEnv);
      await currentSessions(dirs);
      await sendRoute(dirs, inEnv ? routeOf(inEnv) : hub.url, hub);
      return undefined;
    } catch (error) {
      if (!(error instanceof HubFailure && error.passing) || performance.now() > until) return messageOf(error);
      await sleep(500);
    }
  }
}
