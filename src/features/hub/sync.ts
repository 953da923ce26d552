import type { Dirs } from "../../lib/dirs.ts";
import { shortHash } from "../../lib/hash.ts";
import { logError } from "../../lib/log.ts";
import { resident } from "../../lib/resident.ts";
import { backoffMs } from "../../lib/retry.ts";
import { askHub, HubFailure, isRetryable } from "./client.ts";
import { type Connection, hubOf } from "./connection.ts";
import { addRoute, anyAtWork, nextBatch, openOutbox, renewSessions, trimOutbox } from "./sync-queue.ts";

/** The route of a session whose environment names a hub. That of `connect` is the bare address, and outlives its token. */
export const routeOf = ({ url, token }: Connection): string => shortHash(`${url}\0${token}`);

/** Sends all that waits on a route. An event leaves the queue only once the hub has stored it. */
export async function sendRoute(dirs: Dirs, route: string, hub: Connection): Promise<void> {
  const db = await openOutbox(dirs);
  for (let batch = await nextBatch(db, route); batch; batch = await nextBatch(db, route)) {
    await askHub(hub, "events", { body: { events: batch.events } }).catch((error: unknown) => {
      // One event that is too large for the hub would hold up all that follow.
      if (!(error instanceof HubFailure && error.status === 413 && batch?.events.length === 1)) throw error;
    });
    await batch.sent();
  }
}

interface Sender {
  hub: Connection;
  failures: number;
  notBefore: number;
  /** The hub could not be reached or was busy, so a later try can succeed. */
  retryable: boolean;
}

/** A token from a session's environment is kept here and nowhere else. */
const senders = resident("hub.senders", () => new Map<string, Sender>());
const routed = resident("hub.routed", () => new Set<string>());
const lastRound = resident("hub.last-round", () => ({ url: "", tidiedAt: Number.NEGATIVE_INFINITY }));

const minute = 60_000;

function sendBy(route: string, hub: Connection): void {
  if (senders().get(route)?.hub.token !== hub.token)
    senders().set(route, { hub, failures: 0, notBefore: 0, retryable: false });
}

/** Has this session report to the hub that its environment names. */
export async function reportSession(dirs: Dirs, session: string, hub: Connection): Promise<void> {
  const route = routeOf(hub);
  sendBy(route, hub);
  if (routed().has(`${session} ${route}`)) return;
  await addRoute(await openOutbox(dirs), session, route);
  routed().add(`${session} ${route}`);
}

async function attemptRoute(dirs: Dirs, route: string, sender: Sender): Promise<void> {
  if (performance.now() < sender.notBefore) return;
  try {
    await sendRoute(dirs, route, sender.hub);
    Object.assign(sender, { failures: 0, retryable: false });
  } catch (error) {
    logError(dirs, "hub", error);
    sender.retryable = isRetryable(error);
    sender.notBefore = performance.now() + backoffMs(sender.failures++, 10_000);
  }
}

/** The daemon's round. It stays while a hub that may come back lacks something, or would take a session for lost. */
export async function reportAll(dirs: Dirs): Promise<"busy" | undefined> {
  const hub = hubOf(dirs, {});
  const last = lastRound();
  if (last.url !== hub?.url) senders().delete(last.url);
  last.url = hub?.url ?? "";
  if (hub) sendBy(hub.url, hub);
  if (!senders().size) return undefined;
  const db = await openOutbox(dirs);
  if (hub) await addRoute(db, "", hub.url);
  if (performance.now() - last.tidiedAt > minute) {
    last.tidiedAt = performance.now();
    await renewSessions(db, Date.now() - 4 * minute);
    await trimOutbox(db);
  }
  await Promise.all([...senders()].map(([route, sender]) => attemptRoute(dirs, route, sender)));
  return [...senders().values()].some(({ retryable }) => retryable) || (await anyAtWork(db)) ? "busy" : undefined;
}
