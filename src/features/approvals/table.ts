import { type Kysely, sql } from "kysely";
import * as v from "valibot";
import { randomHex } from "../../lib/hash.ts";
import type { FileStat } from "../../lib/text/diffstat.ts";
import type { Occurrence } from "../../store/fields.ts";
import { parseStored, type Stored } from "../../store/json.ts";
import { defineRow, defineTables } from "../../store/tables.ts";

/** `withdrawn`: it was closed with no answer that counts, as when its session ended. */
export const heldStates = ["pending", "approved", "denied", "expired", "withdrawn"] as const;
export type HeldState = (typeof heldStates)[number];

/** Answers that are given to the store. `command` is `tenterhook approve` or `deny`. */
const remoteWays = ["page", "link", "command", "api"] as const;
/** Answers that only the call's own machine can know of. `host`: the host settled it, with no prompt. */
const localWays = ["terminal", "allow", "host"] as const;
export type RemoteWay = (typeof remoteWays)[number];
export type Via = "" | RemoteWay | (typeof localWays)[number];

export const isLocalWay = (via: Via): boolean => localWays.some((way) => way === via);

/** What a person needs to know beside the call. */
export interface CallFacts {
  /** The host's own prompt shows it too, and whichever answer comes first counts. */
  prompted?: boolean;
  /** Of a long command, the parts that made it wait. */
  cause?: string;
  /** Where the session stands with the gates, for a call that publishes. */
  gates?: string;
  /** What such a session has changed, or what a write would change. The first 100 of `filesChanged`. */
  files?: FileStat[];
  filesChanged?: number;
  /** A write's diff, masked. It is kept only while the call waits. */
  diff?: string;
  /** An answer from elsewhere that came after the one at the terminal, and so did nothing. */
  overruled?: string;
}

/** The record of a call that a person was asked about, or let through: what was asked, who answered, and whether it ran. */
export interface HeldCall extends Occurrence {
  /** The host's process, or 0. */
  pid: number;
  /** The id of the `tenterhook run` that it belongs to, if any. */
  run: string;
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
  /** Where the answer was given. */
  via: Via;
  /** As observed after the call. Null until then, and if its end was never seen. */
  ran: boolean | null;
  facts: CallFacts;
}

type HeldRow = Omit<HeldCall, "ran" | "facts"> & { ran: number | null; facts: string };

export interface ApprovalSchema {
  approvals: HeldRow;
  link_key: { id: number; key: string; voidedAt: number };
}

export type Db = Kysely<ApprovalSchema>;

const described = ["machine", "host", "session", "run", "project", "cwd", "call", "fingerprint", "summary", "reason"];

export const heldCallRow = defineRow<HeldCall>()(
  ({ z, machine, name, path, prose, text, clipped, count, time, fileStat }) =>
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
      via: z.enum(["", ...remoteWays, ...localWays]).default(""),
      ran: z.boolean().nullable().default(null).describe("As observed after the call. Null if its end was not seen"),
      facts: z
        .object({
          prompted: z.boolean(),
          cause: prose,
          gates: prose,
          files: z.array(fileStat).max(100),
          filesChanged: count,
          diff: clipped(200_000),
          overruled: prose,
        })
        .partial()
        .default({}),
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
    async ({ schema }) => {
      const table = schema.alterTable("approvals");
      await table.addColumn("via", "text", (column) => column.notNull().defaultTo("")).execute();
      await table.addColumn("facts", "text", (column) => column.notNull().defaultTo("{}")).execute();
      await table.addColumn("ran", "integer").execute();
    },
  ],
  onHub: true,
  tables: {
    approvals: {
      holds: "Calls that a person was asked about, the answers, and whether they ran",
      perMachine: true,
      // A held call is as old as its expiry, so none that waits is lost.
      age: "expiresAt",
      keep: { days: 90 },
      erase: { where: "usedAt is not null" },
      hub: {
        kind: "approval",
        row: heldCallRow,
        key: ["id"],
        audit: true,
        present: (_, rows: HeldRow[]) => rows.map((row) => asOfNow(fromRow(row))),
        // A call waits on the hub alone. What its machine reports is how it ended.
        sync: {
          updates: true,
          neverDropped: true,
          async load(db, [id = ""]) {
            const call = await getHeld(db, id);
            return call?.usedAt ? call : undefined;
          },
          save: async (db, calls: HeldCall[]) => (await import("./outcome.ts")).saveReported(db, calls),
        },
      },
    },
    link_key: { holds: "The key that signs approval links", keep: "forever", erase: false },
  },
});

const storedFacts: Stored<CallFacts> = v.partial(
  v.object({
    prompted: v.boolean(),
    cause: v.string(),
    gates: v.string(),
    files: v.array(v.object({ path: v.string(), added: v.number(), removed: v.number(), binary: v.boolean() })),
    filesChanged: v.number(),
    diff: v.string(),
    overruled: v.string(),
  }),
);

export const fromRow = ({ ran, facts, ...row }: HeldRow): HeldCall => ({
  ...row,
  ran: ran === null ? null : ran === 1,
  facts: parseStored(storedFacts, facts) ?? {},
});

export const toRow = ({ ran, facts, ...call }: HeldCall): HeldRow => ({
  ...call,
  ran: ran === null ? null : +ran,
  facts: JSON.stringify(facts),
});

/** Expiry is read from the clock and needs no write, so it holds whether or not anything was running at the time. */
export function asOfNow(call: HeldCall): HeldCall {
  const lapses = call.state === "pending" || (call.state === "approved" && call.usedAt === null);
  return lapses && call.expiresAt <= Date.now() ? { ...call, state: "expired" } : call;
}

export async function getHeld(db: Db, id: string): Promise<HeldCall | undefined> {
  const call = await db.selectFrom("approvals").selectAll().where("id", "=", id).executeTakeFirst();
  return call && asOfNow(fromRow(call));
}

export const unanswered = {
  state: "pending",
  decidedAt: null,
  decidedBy: "",
  note: "",
  usedAt: null,
  usedBy: "",
  via: "",
  ran: null,
} as const;

/** What was asked. */
export type CallDescription = Omit<HeldCall, keyof typeof unanswered | "at" | "machine" | "expiresAt">;

/** A machine chooses the id, so that it can close a call whose hold it never heard back of. */
export type NewHeldCall = Omit<CallDescription, "id" | "facts"> & { id?: string; facts?: CallFacts; waitMs: number };

export interface HeldFilter {
  /** Also those that no longer wait. */
  all?: boolean;
  /** Also those that are answered, while their session has yet to take the answer. */
  untaken?: boolean;
  /** An id, or its start. */
  id?: string;
  machine?: string;
  session?: string;
  run?: string;
  /** 1,000 by default. */
  limit?: number;
}

/** Newest first. */
export async function listHeld(
  db: Db,
  { all, untaken, id, limit = 1000, ...equal }: HeldFilter = {},
): Promise<HeldCall[]> {
  let query = db.selectFrom("approvals").selectAll().orderBy("at", "desc").orderBy("id").limit(limit);
  // A call that the host refused with no prompt was put to nobody. It shows among the decisions.
  if (all) query = query.where(({ not, and }) => not(and({ via: "host", state: "denied" })));
  else query = query.where("expiresAt", ">", Date.now());
  if (!all) query = untaken ? query.where("usedAt", "is", null) : query.where("state", "=", "pending");
  if (id !== undefined) query = query.where(sql<string>`substr(id, 1, ${sql.lit(id.length)})`, "=", id);
  for (const column of ["machine", "session", "run"] as const) {
    const value = equal[column];
    if (value !== undefined) query = query.where(column, "=", value);
  }
  return (await query.execute()).map((row) => asOfNow(fromRow(row)));
}
