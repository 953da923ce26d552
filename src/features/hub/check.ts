import type { Dirs, Env } from "../../lib/dirs.ts";
import { messageOf } from "../../lib/errors.ts";
import { plural } from "../../lib/text/text.ts";
import type { Check } from "../../sdk/feature.ts";
import type { Registry } from "../../store/tables.ts";
import { callerReply } from "./caller.ts";
import { askHub } from "./client.ts";
import { type Connection, connectionInEnv, savedConnection } from "./connection.ts";
import { routeOf } from "./sync.ts";
import { countWaiting, openSyncQueue } from "./sync-queue.ts";

const name = "hub";

async function checkToken(dirs: Dirs, registry: Registry, hub: Connection, route: string): Promise<Check> {
  const count = await countWaiting(await openSyncQueue(dirs, registry), route);
  const waiting = count ? ` ${plural(count, "event")} not sent yet.` : "";
  try {
    const caller = await askHub(hub, "me", callerReply, { timeoutMs: 5000 });
    const message = `Connected to ${hub.url} as ${caller.name} (${caller.role}).${waiting}`;
    if (!caller.problems?.length) return { name, status: "ok", message };
    const fix = "Run `tenterhook notify` on the hub, as the user of `serve`.";
    return { name, status: "warning", message: `${message} On the hub: ${caller.problems.join(" ")}`, fix };
  } catch (error) {
    const fix = "Check the address and the token. `tenterhook connect --leave` holds calls on this machine again.";
    return { name, status: "error", message: `${messageOf(error)}${waiting}`, fix };
  }
}

/** One check for each token in force. None on a machine that has no hub. */
export async function checkHub(dirs: Dirs, env: Env, registry: Registry): Promise<Check[]> {
  const inEnv = connectionInEnv(env);
  if (inEnv) return [await checkToken(dirs, registry, inEnv, routeOf(inEnv))];
  const { url = "", tokens = {} } = savedConnection(dirs) ?? {};
  const checks = await Promise.all(
    Object.entries(tokens).map(([role, token]) =>
      checkToken(dirs, registry, { url, token }, role === "machine" ? url : ""),
    ),
  );
  if (!env.TENTERHOOK_HUB_URL && !env.TENTERHOOK_HUB_TOKEN) return checks;
  const message = "Only one of TENTERHOOK_HUB_URL and TENTERHOOK_HUB_TOKEN is set, so neither is used.";
  return [...checks, { name, status: "error", message, fix: "Set both, or neither." }];
}
