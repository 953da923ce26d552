import { type Kysely, sql } from "kysely";
import { randomHex } from "../../lib/hash.ts";
import { defineRow, defineTables } from "../../store/tables.ts";

/** `withdrawn`: the session no longer waits, because it ended or the person answered at the terminal. */
export const heldStates = ["pending", "approved", "denied", "expired", "withdrawn"] as const;
export type HeldState = (typeof heldStates)[number];

export interface HeldCall {
  id: string;
  at: number;
  /** Empty here; on a hub, the machine that holds it. */
  machine: string;
  host: string;
  session: string;
  /** The host's process, or 0. */
  pid: number;
  /** The id of the `tenterhook run` that it belongs to, if any. */
  run: string;
  project: string;
  cwd: string;
  /** The host's id for the call, if it gives one. */
  call: string;
  /** A hash of the exact call, its session and its folder. */
  fingerprint: string;
  /** The call, with secrets masked. */
  summary: string;
  /** Why it is held. */
  reason: string;
  state: HeldState;
  expiresAt: number;
  decidedAt: number | null;
  decidedBy: string;
  /** What the person told the model with a denial. */
  note: string;
  /** When the session took the answer. An approval is spent from then on. */
  usedAt: number | null;
  /** The nonce of the request that spent the approval. */
  usedBy: string;
}

export interface ApprovalSchema {
  approvals: HeldCall;
  link_key: { id: number; key: string; voidedAt: number };
}

type Db = Kysely<ApprovalSchema>;

const described = ["machine", "host", "session", "run", "project", "cwd", "call", "fingerprint", "summary", "reason"];

export const heldCallRow = defineRow<HeldCall>()(({ z, machine, name, path, prose, text, clipped, time }) =>
  z.object({
    host: name,
    session: name,
    pid: z.int().nonnegative(),
    run: name,
    project: path,
    cwd: text(5000),
    call: clipped(200),
    fingerprint: text(128).describe("A hash of the exact call, its session and its folder"),
    summary: text(200_000).describe("The call, with secrets masked"),
    reason: prose,
    id: name,
    at: time,
    machine,
    state: z.enum(heldStates),
    expiresAt: time,
    decidedAt: time.nullable(),
    decidedBy: name,
    note: prose,
    usedAt: time.nullable(),
    usedBy: name,
  }),
);

export const approvalTables = defineTables<ApprovalSchema>({
  owner: "approvals",
  migrations: [
    async (db) => {
      const { schema } = db;
      const table = schema
        .createTable("approvals")
        .addColumn("id", "text", (column) => column.primaryKey())
        .addColumn("at", "bigint", (column) => column.notNull())
        .addColumn("pid", "bigint", (column) => column.notNull())
        .addColumn("expiresAt", "bigint", (column) => column.notNull())
        .addColumn("decidedAt", "bigint")
        .addColumn("usedAt", "bigint");
      await [...described, "state", "decidedBy", "note", "usedBy"]
        .reduce((built, name) => built.addColumn(name, "text", (column) => column.notNull()), table)
        .execute();
      await schema
        .createIndex("approvals_open")
        .on("approvals")
        .columns(["machine", "fingerprint"])
        .unique()
        .where(sql.ref("usedAt"), "is", null)
        .execute();
      await schema.createIndex("approvals_state").on("approvals").columns(["state", "at"]).execute();
      await schema.createIndex("approvals_session").on("approvals").column("session").execute();
      await schema.createIndex("approvals_at").on("approvals").column("at").execute();
      await schema
        .createTable("link_key")
        .addColumn("id", "integer", (column) => column.primaryKey())
        .addColumn("key", "text", (column) => column.notNull())
        .execute();
      await db
        .insertInto("link_key")
        .values({ id: 1, key: randomHex(32) } as ApprovalSchema["link_key"])
        .execute();
    },
    ({ schema }) =>
      schema
        .alterTable("link_key")
        .addColumn("voidedAt", "bigint", (column) => column.notNull().defaultTo(0))
        .execute(),
  ],
  onHub: true,
  tables: {
    approvals: {
      holds: "Held calls and their answers",
      perMachine: true,
      // A held call is as old as its expiry, so none that waits is lost.
      age: "expiresAt",
      keep: { days: 90 },
      erase: { where: "usedAt is not null" },
      hub: { kind: "approval", row: heldCallRow, key: ["id"], audit: true },
    },
    link_key: { holds: "The key that signs approval links", keep: "forever", erase: false },
  },
});

/** Expiry is read from the clock and needs no write, so it holds whether or not anything was running at the time. */
export function asOfNow(call: HeldCall): HeldCall {
  const lapses = call.state === "pending" || (call.state === "approved" && call.usedAt === null);
  return lapses && call.expiresAt <= Date.now() ? { ...call, state: "expired" } : call;
}

export async function getHeld(db: Db, id: string): Promise<HeldCall | undefined> {
  const call = await db.selectFrom("approvals").selectAll().where("id", "=", id).executeTakeFirst();
  return call && asOfNow(call);
}

export type NewHeldCall = Omit<
  HeldCall,
  "id" | "at" | "machine" | "state" | "expiresAt" | "decidedAt" | "decidedBy" | "note" | "usedAt" | "usedBy"
> & { waitMs: number };

/**
 * Holds a call, or finds it again: while it waits, and until its session has taken the answer.
 * `created` is true for exactly one caller, who should send the notification.
 */
export async function holdCall(
  db: Db,
  { waitMs, ...wanted }: NewHeldCall,
  machine = "",
): Promise<{ held: HeldCall; created: boolean }> {
  for (;;) {
    const at = Date.now();
    const unanswered = {
      state: "pending",
      decidedAt: null,
      decidedBy: "",
      note: "",
      usedAt: null,
      usedBy: "",
    } as const;
    const made = await db
      .insertInto("approvals")
      .values({ ...wanted, ...unanswered, id: randomHex(6), at, machine, expiresAt: at + Math.round(waitMs) })
      .onConflict((conflict) => conflict.doNothing())
      .returningAll()
      .executeTakeFirst();
    if (made) return { held: made, created: true };
    const open = await db
      .selectFrom("approvals")
      .selectAll()
      .where("machine", "=", machine)
      .where("fingerprint", "=", wanted.fingerprint)
      .where("usedAt", "is", null)
      .executeTakeFirst();
    if (!open) continue;
    const held = asOfNow(open);
    // That nobody answered an earlier try is no answer to this one, and an approval that lapsed is asked for again.
    const stale = held.state === "expired" && (open.state === "approved" || open.call !== wanted.call);
    if (!stale) return { held, created: false };
    await consumeHeld(db, held.id);
  }
}

export interface Ruling {
  approve: boolean;
  /** Who gave it, and through what. */
  by: string;
  note?: string;
}

/** An approval in the last moment still has this long to be taken. A parked run must first start its host. */
const graceMs = { hook: 2000, run: 120_000 };

/** Of any number of rulings on a call, one wins: the first before it expires. Undefined if there is no such call. */
export async function decideHeld(
  db: Db,
  id: string,
  { approve, by, note = "" }: Ruling,
): Promise<{ held: HeldCall; won: boolean } | undefined> {
  const before = await getHeld(db, id);
  if (!before) return undefined;
  const now = Date.now();
  const expiresAt = Math.max(before.expiresAt, now + graceMs[before.run ? "run" : "hook"]);
  const held = await db
    .updateTable("approvals")
    .set({ state: approve ? "approved" : "denied", decidedAt: now, decidedBy: by, note, expiresAt })
    .where("id", "=", id)
    .where("state", "=", "pending")
    .where("expiresAt", ">", now)
    .returningAll()
    .executeTakeFirst();
  return held ? { held, won: true } : { held: (await getHeld(db, id)) ?? before, won: false };
}

/**
 * Takes the answer, and closes the call. True only for the one caller who may now run it.
 * A caller whose reply can be lost on the way may ask again with the same nonce.
 */
export async function consumeHeld(db: Db, id: string, nonce = randomHex(8)): Promise<boolean> {
  const now = Date.now();
  const close = db.updateTable("approvals").set({ usedAt: now }).where("id", "=", id).where("usedAt", "is", null);
  await close.set({ usedBy: nonce }).where("state", "=", "approved").where("expiresAt", ">", now).execute();
  await close.where("state", "=", "denied").execute();
  await close.set({ state: "expired" }).where("expiresAt", "<=", now).execute();
  return nonce !== "" && (await getHeld(db, id))?.usedBy === nonce;
}

/** Closes a call that its session no longer waits for. An approval that was not used goes with it. */
export async function withdrawHeld(db: Db, id: string, note = ""): Promise<void> {
  const now = Date.now();
  await db
    .updateTable("approvals")
    .set({ state: "withdrawn", usedAt: now, note })
    .where("id", "=", id)
    .where("usedAt", "is", null)
    .where("state", "in", ["pending", "approved"])
    .where("expiresAt", ">", now)
    .execute();
}

export interface HeldFilter {
  /** Also those that no longer wait. */
  all?: boolean;
  /** An id, or its start. */
  id?: string;
  machine?: string;
  session?: string;
  run?: string;
  /** 1,000 by default. */
  limit?: number;
}

/** Newest first. */
export async function listHeld(db: Db, { all, id, limit = 1000, ...equal }: HeldFilter = {}): Promise<HeldCall[]> {
  let query = db.selectFrom("approvals").selectAll().orderBy("at", "desc").orderBy("id").limit(limit);
  if (!all) query = query.where("state", "=", "pending").where("expiresAt", ">", Date.now());
  if (id !== undefined) query = query.where(sql<string>`substr(id, 1, ${sql.lit(id.length)})`, "=", id);
  for (const column of ["machine", "session", "run"] as const) {
    const value = equal[column];
    if (value !== undefined) query = query.where(column, "=", value);
  }
  return (await query.execute()).map(asOfNow);
}
