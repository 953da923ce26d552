import { hubOf } from "../features/hub/connection.ts";
import type { Dirs, Env } from "../lib/dirs.ts";
import { logFailure } from "../lib/log.ts";
import { residentCache } from "../lib/resident.ts";

const everyMs = 60_000;

const reports = residentCache<unknown>("daemon.machine-reports", 8);

/** After an event, tells the hub that this machine's hooks fire: once a minute for each host, and nobody waits for it. */
export function reportFiring(dirs: Dirs, env: Env, host: string): void {
  const hub = hubOf(dirs, env);
  if (!hub) return;
  reports(`${hub.url}\0${hub.token}\0${host}`, String(Math.floor(performance.now() / everyMs)), () =>
    import("../install/machine.ts").then(({ reportMachine }) => reportMachine(env)).catch(logFailure(dirs, "hub")),
  );
}
