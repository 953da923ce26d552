import { linksVoidedAt } from "../features/approvals/links.ts";
import { deadButtonsNotice, heldNotice, heldTopic } from "../features/approvals/notices.ts";
import { type HeldCall, listHeld } from "../features/approvals/table.ts";
import type { Destination } from "../features/notify/channel.ts";
import { enqueue } from "../features/notify/deliver.ts";
import { checkDeliveries } from "../features/notify/problems.ts";
import { resultNotice } from "../runs/report.ts";
import type { InboxItem } from "../runs/table.ts";
import type { HubDb } from "./db/hub.ts";
import { revokedNames } from "./db/tokens.ts";
import type { Hub } from "./hub.ts";

/** A person whose token was revoked hears nothing more. */
async function audience(hub: Hub, db: HubDb): Promise<Destination[]> {
  const destinations = await hub.destinations();
  if (!destinations.some(({ channel }) => channel.approver)) return destinations;
  const revoked = await revokedNames(db);
  return destinations.filter(({ channel }) => !revoked.has(channel.approver ?? ""));
}

// `db` is the transaction that stores the call or the result, so neither can exist without its notice.

export async function queueHeld(hub: Hub, db: HubDb, held: HeldCall): Promise<void> {
  for (const destination of await audience(hub, db))
    await enqueue(db, [destination], await heldNotice(db, held, destination.channel, hub.url), held.machine);
}

export async function queueResult(hub: Hub, db: HubDb, item: InboxItem): Promise<void> {
  await enqueue(db, await audience(hub, db), resultNotice(item, hub.url), item.machine);
}

/**
 * For calls whose links a revocation has voided, sends new ones to each approver's own channel. A shared channel is only
 * told, since the person may still read it. Resolves to the time of that revocation, which is `handled` from then on.
 */
export async function replaceVoidLinks(hub: Hub, handled: number): Promise<number> {
  const { db, url } = hub;
  const voidedAt = await linksVoidedAt(db);
  if (voidedAt === handled) return handled;
  const destinations = await audience(hub, db);
  for (const held of (await listHeld(db)).filter(({ at, machine }) => machine && at <= voidedAt)) {
    for (const destination of destinations) {
      const topic = heldTopic(held.id);
      const notice = destination.channel.approver
        ? { ...(await heldNotice(db, held, destination.channel, url)), key: `${topic} ${voidedAt}` }
        : deadButtonsNotice(held, String(voidedAt), "An approver's token was revoked since they were sent.", url);
      await enqueue(db, [destination], { ...notice, topic }, held.machine);
    }
  }
  return voidedAt;
}

/** A sentence for each thing that keeps this hub's notifications from arriving, or its buttons from working. */
export async function notifierProblems(hub: Hub): Promise<string[]> {
  const checks = await Promise.all((await audience(hub, hub.db)).map((each) => checkDeliveries(hub.db, each)));
  const failing = checks.flatMap(({ status, message }) => (status === "ok" ? [] : message));
  return [...failing, ...[...hub.channelProblems.values()].flat()];
}
