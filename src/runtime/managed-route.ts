import { setTimeout as sleep } from "node:timers/promises";
import type { Host, Incoming } from "../hosts/host.ts";
import { managedEntries } from "../hosts/managed.ts";
import { isManagedRoute } from "../hosts/own-entry.ts";
import { dirsOf } from "../lib/dirs.ts";
import { probeSession } from "../sdk/feature.ts";
import { firstTime, hasHappened } from "./once-per-session.ts";
import type { Request } from "./request.ts";

const mark = "managed entries";

/** The entries of a session's start run side by side, so the others wait this long to hear of the managed one. */
const startMs = 2000;

/**
 * Whether a managed entry answers this event too. The others give way only in a session where one has fired: Claude
 * Code ignores the managed files where its policy comes from a server or from MDM.
 */
export async function yieldsToManaged(host: Host, { route, env }: Request, incoming: Incoming): Promise<boolean> {
  const { event, session, wayBackOnly } = incoming;
  if (session.id === probeSession) return false;
  if (isManagedRoute(route)) {
    firstTime(dirsOf(env), session.id, mark);
    return false;
  }
  if (wayBackOnly || !managedEntries(host.name, host.events[event.hook_event_name]).length) return false;
  const deadline = performance.now() + (event.hook_event_name === "SessionStart" ? startMs : 0);
  while (!hasHappened(dirsOf(env), session.id, mark)) {
    if (performance.now() >= deadline) return false;
    await sleep(20);
  }
  return true;
}

/** The managed relay hides NODE_OPTIONS from our Node, where it could load code. The session's commands still get it. */
export function withNodeOptions(request: Request): Request {
  if (!request.env.TENTERHOOK_NODE_OPTIONS) return request;
  const { TENTERHOOK_NODE_OPTIONS: NODE_OPTIONS, ...env } = request.env;
  return { ...request, env: { ...env, NODE_OPTIONS } };
}
