import { isManagedMachine } from "../config/managed.ts";
import { pausedUntil } from "../config/pause.ts";
import { askHub, HubFailure, hubOf } from "../features/hub/api.ts";
import type { Machine } from "../features/machines/table.ts";
import { hosts } from "../hosts/index.ts";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { buildId } from "../lib/self.ts";
import { lastEvent } from "../runtime/last-event.ts";
import { openWorkspace } from "../runtime/workspace.ts";
import { isManagedIn } from "./managed.ts";
import { registeredTargets } from "./registration.ts";

export async function machineFacts(env: Env): Promise<Omit<Machine, "machine" | "at">> {
  const dirs = dirsOf(env);
  const managed = isManagedMachine();
  const registered = registeredTargets(await openWorkspace(dirs.home, env)).map(({ host }) => host);
  return {
    version: buildId(),
    hosts: hosts
      .map((host) => ({
        name: host.name,
        registered: registered.includes(host.name) || isManagedIn(host),
        firedAt: lastEvent(dirs, host.name)?.at ?? null,
      }))
      .filter((host) => host.registered || host.firedAt),
    pausedUntil: pausedUntil(dirs) ?? null,
    managed,
  };
}

/** Tells this machine's hub, if it has one. The facts are not queued, since the next report replaces them. */
export async function reportMachine(env: Env): Promise<void> {
  const hub = hubOf(dirsOf(env), env);
  if (!hub) return;
  const options = { body: await machineFacts(env), timeoutMs: 3000 };
  await askHub(hub, "machines", ({ z }) => z.object({}), options).catch((error: unknown) => {
    // A hub of an earlier release has no such route.
    if (!(error instanceof HubFailure && error.status === 404)) throw error;
  });
}
