import { z } from "zod";
import { type HubDb, inTransaction } from "../../store/hub.ts";
import { addToInbox } from "../../store/inbox.ts";
import { upsertSessions } from "../../store/sessions.ts";
import type { Hub } from "../hub.ts";
import { queueResult } from "../notices.ts";
import { route } from "../route.ts";
import * as shapes from "../shapes.ts";

const reported = { machine: true } as const;

const event = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("session"), data: shapes.session.omit(reported) }),
  z.object({ kind: z.literal("decision"), data: shapes.decision.omit(reported) }),
  z.object({ kind: z.literal("score"), data: shapes.score.omit(reported) }),
  z.object({ kind: z.literal("receipt"), data: shapes.receipt.omit(reported) }),
  z.object({ kind: z.literal("result"), data: shapes.result.omit(reported) }),
]);

type Event = z.infer<typeof event>;
type Rows = { [Given in Event as Given["kind"]]: (Given["data"] & { machine: string })[] };

/** Each row has a key of its own, so a batch that is sent again changes nothing. */
async function store(hub: Hub, db: HubDb, machine: string, events: Event[]): Promise<void> {
  const given: Rows = { session: [], decision: [], score: [], receipt: [], result: [] };
  for (const { kind, data } of events) (given[kind] as object[]).push({ ...data, machine });
  const addOnly = { decisions: given.decision, scores: given.score, receipts: given.receipt };
  for (const [table, rows] of Object.entries(addOnly)) {
    if (!rows.length) continue;
    await db
      .insertInto(table as keyof typeof addOnly)
      .values(rows)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
  for (const item of given.result) if (await addToInbox(db, item)) await queueResult(hub, db, item);
  await upsertSessions(db, given.session);
}

export const eventRoutes = [
  route({
    method: "post",
    path: "/api/events",
    summary: "Report a batch. The answer comes once it is stored, and a repeat adds nothing",
    roles: ["machine"],
    // One event that cannot be read must not hold up its machine's outbox for ever.
    input: z.object({ events: z.array(event.nullable().catch(null)).max(1000) }),
    output: z.object({ stored: z.int(), refused: z.array(z.int()).describe("The places of unreadable events") }),
    async handle({ hub, caller, input: { events } }) {
      const readable = events.filter((given) => given !== null);
      const refused = events.flatMap((given, index) => (given ? [] : index));
      await inTransaction(hub.db, (db) => store(hub, db, caller.name, readable));
      hub.changes.announce("events");
      hub.metrics.add("tenterhook_events_total", {}, readable.length);
      hub.metrics.add("tenterhook_events_refused_total", {}, refused.length);
      if (refused.length) hub.complain(`Events from ${caller.name}`, "some are not as the API describes");
      return { stored: readable.length, refused };
    },
  }),
];
