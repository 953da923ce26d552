import type { Dirs } from "../../lib/dirs.ts";
import { shortHash } from "../../lib/hash.ts";
import { logError } from "../../lib/log.ts";
import { resident } from "../../lib/resident.ts";
import { backoffMs } from "../../lib/retry.ts";
import type { Registry } from "../../store/tables.ts";
import { askHub, HubFailure, isRetryable, type Reply } from "./client.ts";
import { type Connection, hubOf } from "./connection.ts";
import { addRoute, anyBusy, nextBatch, openSyncQueue, renewLiveRows, type SyncQueue, trimQueue } from "./sync-queue.ts";

/** The route of a session whose environment names a hub. That of `connect` is the bare address, and outlives its token. */
export const routeOf = ({ url, token }: Connection): string => shortHash(`${url}\0${token}`);

const storedReply: Reply<unknown> = ({ z }) => z.object({ stored: z.int() });

/** Sends all that waits on a route. An event leaves the queue only once the hub has stored it. */
export async function sendRoute(queue: SyncQueue, route: string, hub: Connection): Promise<void> {
  for (let batch = await nextBatch(queue, route); batch; batch = await nextBatch(queue, route)) {
    await askHub(hub, "events", storedReply, { body: { events: batch.events, now: Date.now() } }).catch(
      (error: unknown) => {
        // One event that is too large for the hub would hold up all that follow.
        if (!(error instanceof HubFailure && error.status === 413 && batch?.events.length === 1)) throw error;
      },
    );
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
const routedSessions = resident("hub.routed-sessions", () => new Set<string>());
const lastRound = resident("hub.last-round", () => ({ savedUrl: "", trimmedAt: Number.NEGATIVE_INFINITY }));

const minute = 60_000;

function addSender(route: string, hub: Connection): void {
  if (senders().get(route)?.hub.token !== hub.token)
    senders().set(route, { hub, failures: 0, notBefore: 0, retryable: false });
}

/** Has this session report to the hub that its environment names. */
export async function reportSession(dirs: Dirs, registry: Registry, session: string, hub: Connection): Promise<void> {
  const route = routeOf(hub);
  addSender(route, hub);
  if (routedSessions().has(`${session} ${route}`)) return;
  await addRoute(await openSyncQueue(dirs, registry), session, route);
  routedSessions().add(`${session} ${route}`);
}

async function sendIfDue(dirs: Dirs, queue: SyncQueue, route: string, sender: Sender): Promise<void> {
  if (performance.now() < sender.notBefore) return;
  try {
    await sendRoute(queue, route, sender.hub);
    Object.assign(sender, { failures: 0, retryable: false });
  } catch (error) {
    logError(dirs, "hub", error);
    sender.retryable = isRetryable(error);
    sender.notBefore = performance.now() + backoffMs(sender.failures++, 10_000);
  }
}

/** One round in the daemon. Busy while a hub that may come back lacks something, or would take a session for lost. */
export async function reportAll(dirs: Dirs, registry: Registry): Promise<"busy" | undefined> {
  const [hub, last] = [hubOf(dirs, {}), lastRound()];
  if (last.savedUrl !== hub?.url) senders().delete(last.savedUrl);
  last.savedUrl = hub?.url ?? "";
  if (hub) addSender(hub.url, hub);
  if (!senders().size) return undefined;
  const queue = await openSyncQueue(dirs, registry);
  if (hub) await addRoute(queue, "", hub.url);
  if (performance.now() - last.trimmedAt > minute) {
    last.trimmedAt = performance.now();
    await renewLiveRows(queue, Date.now() - 4 * minute);
    await trimQueue(queue);
  }
  await Promise.all([...senders()].map(([route, sender]) => sendIfDue(dirs, queue, route, sender)));
  return [...senders().values()].some(({ retryable }) => retryable) || (await anyBusy(queue)) ? "busy" : undefined;
}
