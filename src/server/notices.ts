import { heldNotice } from "../features/approvals/notices.ts";
import type { HeldCall } from "../features/approvals/table.ts";
import { enqueue } from "../features/notify/deliver.ts";
import { resultNotice } from "../runs/report.ts";
import type { InboxItem } from "../runs/table.ts";
import type { HubDb } from "./db/hub.ts";
import type { Hub } from "./hub.ts";

// `db` is the transaction that stores the call or the result, so neither can exist without its notice.

export async function queueHeld(hub: Hub, db: HubDb, held: HeldCall): Promise<void> {
  for (const destination of await hub.destinations())
    await enqueue(db, [destination], await heldNotice(db, held, destination.channel, hub.url), held.machine);
}

export async function queueResult(hub: Hub, db: HubDb, item: InboxItem): Promise<void> {
  await enqueue(db, await hub.destinations(), resultNotice(item, hub.url), item.machine);
}
