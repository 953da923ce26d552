import { setImmediate as breathe } from "node:timers/promises";
import { z } from "zod";
import { upsertSessions } from "../features/status/table.ts";
import { addToInbox } from "../runs/table.ts";
import { inChunks } from "../store/chunks.ts";
import { type HubDb, inTransaction } from "./db/hub.ts";
import type { Hub } from "./hub.ts";
import { queueResult } from "./notices.ts";
import { refuse } from "./route.ts";
import * as shapes from "./shapes.ts";

const reported = { machine: true } as const;

export const event = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("session"), data: shapes.session.omit(reported) }),
  z.object({ kind: z.literal("decision"), data: shapes.decision.omit(reported) }),
  z.object({ kind: z.literal("score"), data: shapes.score.omit(reported) }),
  z.object({ kind: z.literal("receipt"), data: shapes.receipt.omit(reported) }),
  z.object({ kind: z.literal("result"), data: shapes.result.omit(reported) }),
]);

type Event = z.infer<typeof event>;
type Rows = { [Given in Event as Given["kind"]]: (Given["data"] & { machine: string })[] };

interface Batch {
  machine: string;
  events: Event[];
}

/** Each row has a key of its own, so a batch that is sent again changes nothing. */
async function store(hub: Hub, db: HubDb, batches: Batch[]): Promise<void> {
  const given: Rows = { session: [], decision: [], score: [], receipt: [], result: [] };
  for (const { machine, events } of batches) {
    for (const { kind, data } of events) (given[kind] as object[]).push(Object.assign(data, { machine }));
  }
  const addOnly = { decisions: given.decision, scores: given.score, receipts: given.receipt };
  for (const table of ["decisions", "scores", "receipts"] as const) {
    for (const rows of inChunks<(typeof addOnly)[typeof table][number]>(addOnly[table])) {
      await db
        .insertInto(table)
        .values(rows)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    }
  }
  for (const item of given.result) if (await addToInbox(db, item)) await queueResult(hub, db, item);
  await upsertSessions(db, given.session);
}

type Waiting = Batch & { done(): void; failed(error: unknown): void };

const eventsInTransaction = 500;
const maxWaiting = 500;
const queues = new WeakMap<Hub, Waiting[]>();

async function drain(hub: Hub, queue: Waiting[]): Promise<void> {
  while (queue.length) {
    await breathe();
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
