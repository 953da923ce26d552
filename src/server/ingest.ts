import { setImmediate as yieldToLoop } from "node:timers/promises";
import type { Kysely } from "kysely";
import { z } from "zod";
import { heldTopic } from "../features/approvals/notices.ts";
import type { HeldCall } from "../features/approvals/table.ts";
import { withdraw } from "../features/notify/table.ts";
import { registry } from "../features/tables.ts";
import type { InboxItem } from "../runs/table.ts";
import { inChunks } from "../store/chunks.ts";
import * as fields from "../store/fields.ts";
import { type SyncedTable, syncedTables } from "../store/tables.ts";
import { withTimesMoved } from "./clock.ts";
import { type HubDb, inTransaction } from "./db/hub.ts";
import type { Hub } from "./hub.ts";
import { queueResult } from "./notices.ts";
import { refuse } from "./route.ts";

const synced = syncedTables(registry);

const eventOf = ({ kind, row }: SyncedTable) =>
  z.object({ kind: z.literal(kind), data: row(fields).omit({ machine: true }) });

type EventSchema = ReturnType<typeof eventOf>;

export const event = z.discriminatedUnion("kind", synced.map(eventOf) as [EventSchema, ...EventSchema[]]);

type Event = z.infer<typeof event>;

/** An event with its times as the hub's clock would have them. */
export const onHubsClock = (given: Event, skewMs: number): Event =>
  withTimesMoved(event.options.find(({ shape }) => shape.kind.value === given.kind) ?? event, given, skewMs) as Event;

interface Batch {
  machine: string;
  events: Event[];
}

async function insertNew(db: HubDb, table: string, rows: never[]): Promise<void> {
  for (const chunk of inChunks(rows)) {
    await db
      .insertInto(table as "decisions")
      .values(chunk)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}

/** Each row has a key of its own, so a batch that is sent again changes nothing. */
async function store(hub: Hub, db: HubDb, batches: Batch[]): Promise<void> {
  for (const { name, kind, sync } of synced) {
    const rows = batches.flatMap(({ machine, events }) =>
      events.flatMap((given) => (given.kind === kind ? Object.assign(given.data, { machine }) : [])),
    ) as never[];
    const added = await (sync.save ? sync.save(db as unknown as Kysely<unknown>, rows) : insertNew(db, name, rows));
    if (kind === "result") for (const item of added as InboxItem[]) await queueResult(hub, db, item);
    if (kind === "approval") for (const { id } of added as HeldCall[]) await withdraw(db, heldTopic(id));
  }
}

type Waiting = Batch & { done(): void; failed(error: unknown): void };

const eventsInTransaction = 500;
const maxWaiting = 500;
const queues = new WeakMap<Hub, Waiting[]>();

async function drain(hub: Hub, queue: Waiting[]): Promise<void> {
  while (queue.length) {
    await yieldToLoop();
    let count = 0;
    const last = queue.findIndex(({ events }) => {
      count += events.length;
      return count >= eventsInTransaction;
    });
    const group = queue.splice(0, last + 1 || queue.length);
    try {
      await inTransaction(hub.db, (db) => store(hub, db, group));
      for (const { done } of group) done();
    } catch (error) {
      for (const { failed } of group) failed(error);
    }
  }
  queues.delete(hub);
}

/**
 * Resolves once the batch is committed. Batches that arrive during one transaction share the next, so a busy hub does
 * less for each, and reports never take more than one connection from held calls.
 */
export function ingest(hub: Hub, batch: Batch): Promise<void> {
  const queue = queues.get(hub) ?? [];
  if (queue.length >= maxWaiting) refuse(503, "The hub is behind with its reports. Try again shortly.");
  return new Promise((done, failed) => {
    queue.push({ ...batch, done, failed });
    if (queues.has(hub)) return;
    queues.set(hub, queue);
    void drain(hub, queue);
  });
}
