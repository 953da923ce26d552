import { type Kysely, sql } from "kysely";
import { defineTables } from "../../store/tables.ts";

/** One notice on its way to one channel. */
export interface OutboxRow {
  /** The same for the same notice and channel, so that it is queued once. */
  id: string;
  at: number;
  machine: string;
  /** A hash: the address and its token are never stored here. */
  channel: string;
  topic: string;
  /** The notice as JSON, until it is settled. */
  notice: string;
  state: "pending" | "sent" | "withdrawn" | "expired";
  attempts: number;
  /** When it may next be claimed. */
  due: number;
  expires: number;
  /** Why the last attempt failed. */
  error: string;
}

export interface OutboxSchema {
  outbox: OutboxRow;
}

export type Outbox = Kysely<OutboxSchema>;

export const outboxTables = defineTables<OutboxSchema>({
  owner: "outbox",
  migrations: [
    async ({ schema }) => {
      let table = schema
        .createTable("outbox")
        .addColumn("id", "text", (column) => column.primaryKey())
        .addColumn("attempts", "integer", (column) => column.notNull());
      for (const name of ["at", "due", "expires"])
        table = table.addColumn(name, "bigint", (column) => column.notNull());
      for (const name of ["machine", "channel", "topic", "notice", "state", "error"]) {
        table = table.addColumn(name, "text", (column) => column.notNull());
      }
      await table.execute();
      await schema.createIndex("outbox_state").on("outbox").columns(["state", "channel", "at"]).execute();
    },
  ],
  onHub: true,
  tables: {
    outbox: {
      holds: "Notices on their way to a channel",
      perMachine: true,
      keep: { own: "7 days, once sent or expired" },
      erase: { where: "state != 'pending'" },
    },
  },
});

/** Longer than any attempt, so that only a sender that died loses its claim. */
const leaseMs = 60_000;
const maxBackoffMs = 15 * 60_000;
const keptMs = 7 * 86_400_000;

const pending = (db: Outbox) => db.updateTable("outbox").where("state", "=", "pending");

type NewRow = Pick<OutboxRow, "id" | "machine" | "channel" | "topic" | "notice" | "expires">;

/** Queues a row unless its id was queued before. It takes the place of what the channel has not yet sent on its topic. */
export async function addRow(db: Outbox, row: NewRow): Promise<void> {
  const at = Date.now();
  const added = await db
    .insertInto("outbox")
    .values({ ...row, at, due: at, state: "pending", attempts: 0, error: "" })
    .onConflict((conflict) => conflict.column("id").doNothing())
    .returning("id")
    .executeTakeFirst();
  if (!added) return;
  await pending(db)
    .set({ state: "withdrawn", notice: "" })
    .where("channel", "=", row.channel)
    .where("topic", "=", row.topic)
    .where("id", "!=", row.id)
    .execute();
}

/** Drops what has not been sent on a topic, such as the request for an approval that was given meanwhile. */
export async function withdraw(db: Outbox, topic: string): Promise<void> {
  await pending(db).set({ state: "withdrawn", notice: "" }).where("topic", "=", topic).execute();
}

/** Takes the channel's oldest row that is due, those of held calls first. Of several senders, one gets it. */
export async function claimRow(db: Outbox, channel: string): Promise<OutboxRow | undefined> {
  for (;;) {
    const now = Date.now();
    const next = await db
      .selectFrom("outbox")
      .select(["id", "attempts"])
      .where("state", "=", "pending")
      .where("channel", "=", channel)
      .where("expires", ">", now)
      // A time further off than any wait was set before the clock jumped back.
      .where(({ or, eb }) => or([eb("due", "<=", now), eb("due", ">", now + 2 * maxBackoffMs)]))
      .orderBy(sql`topic like 'held %'`, "desc")
      .orderBy("at")
      .limit(1)
      .executeTakeFirst();
    if (!next) return undefined;
    const claimed = await pending(db)
      .set({ attempts: next.attempts + 1, due: now + leaseMs })
      .where("id", "=", next.id)
      .where("attempts", "=", next.attempts)
      .returningAll()
      .executeTakeFirst();
    if (claimed) return claimed;
  }
}

export async function markSent(db: Outbox, { id }: OutboxRow): Promise<void> {
  await db
    .updateTable("outbox")
    .set({ state: "sent", notice: "", error: "", due: Date.now() })
    .where("id", "=", id)
    .execute();
}

export async function markFailed(db: Outbox, { id, attempts }: OutboxRow, error: string): Promise<void> {
  const due = Date.now() + Math.min(maxBackoffMs, 500 * 2 ** attempts);
  await db.updateTable("outbox").set({ due, error }).where("id", "=", id).execute();
}

export async function markDropped(db: Outbox, { id }: OutboxRow, error: string): Promise<void> {
  const dropped = { state: "withdrawn", notice: "", error, due: Date.now() } as const;
  await db.updateTable("outbox").set(dropped).where("id", "=", id).execute();
}

export async function countSent(db: Outbox, channel: string, since: number): Promise<number> {
  const { count } = await db
    .selectFrom("outbox")
    .select(({ fn }) => fn.countAll<number>().as("count"))
    .where((row) => row.and({ state: "sent", channel }))
    .where("due", ">", since)
    .executeTakeFirstOrThrow();
  return count;
}

/** Gives up on what has expired, and forgets what was settled a week ago. */
export async function sweepOutbox(db: Outbox): Promise<void> {
  const now = Date.now();
  await pending(db).set({ state: "expired", notice: "" }).where("expires", "<=", now).execute();
  await db
    .deleteFrom("outbox")
    .where("state", "!=", "pending")
    .where("at", "<", now - keptMs)
    .execute();
}

/** The channels that have something to send, now or later. */
export async function waitingChannels(db: Outbox): Promise<string[]> {
  const rows = await db
    .selectFrom("outbox")
    .select("channel")
    .distinct()
    .where("state", "=", "pending")
    .where("expires", ">", Date.now())
    .execute();
  return rows.map(({ channel }) => channel);
}

/** How the channel's latest attempt went: its error, which is empty after a success. Undefined before the first. */
export async function lastError(db: Outbox, channel: string): Promise<string | undefined> {
  const row = await db
    .selectFrom("outbox")
    .select("error")
    .where("channel", "=", channel)
    .where(({ or, eb }) => or([eb("state", "=", "sent"), eb("error", "!=", "")]))
    .orderBy("due", "desc")
    .limit(1)
    .executeTakeFirst();
  return row?.error;
}
