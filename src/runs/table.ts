import { type Kysely, sql } from "kysely";
import * as v from "valibot";
import { type HeldState, heldStates } from "../features/approvals/table.ts";
import { parseStored, type Stored, word } from "../store/json.ts";
import { defineRow, defineTables } from "../store/tables.ts";

/** `unchecked`: the agent finished, and no gate applies to its work. */
export type RunStatus =
  "verified" | "needs review" | "not verified" | "unchecked" | "failed" | "timed out" | "over budget" | "stopped";

/** What is known of a run, whatever the agent says. */
export interface RunFacts {
  status: RunStatus;
  /** Why, where the status alone does not say. */
  detail: string;
  /** The last result of each gate that ran. */
  gates: { name: string; status: string }[];
  /** What weakened the checks, such as a skipped test. */
  concerns: string[];
  /** The first 200 of `filesChanged`. */
  files: string[];
  filesChanged: number;
  held: { id: string; summary: string; state: HeldState; decidedBy: string }[];
  refused: { summary: string; reason: string }[];
  costUsd: number;
  durationMs: number;
}

export const storedFacts: Stored<RunFacts> = v.object({
  status: word<RunStatus>(),
  detail: v.string(),
  concerns: v.array(v.string()),
  files: v.array(v.string()),
  filesChanged: v.number(),
  costUsd: v.number(),
  durationMs: v.number(),
  gates: v.array(v.object({ name: v.string(), status: v.string() })),
  held: v.array(v.object({ id: v.string(), summary: v.string(), decidedBy: v.string(), state: word<HeldState>() })),
  refused: v.array(v.object({ summary: v.string(), reason: v.string() })),
});

const damagedFacts: RunFacts = {
  status: "unchecked",
  detail: "The stored facts of this run are damaged.",
  gates: [],
  concerns: [],
  files: [],
  filesChanged: 0,
  held: [],
  refused: [],
  costUsd: 0,
  durationMs: 0,
};

/** The result of one run. */
export interface InboxItem extends RunFacts {
  /** The run's id. */
  id: string;
  at: number;
  /** Empty here; on a hub, the machine that ran it. */
  machine: string;
  session: string;
  project: string;
  /** Its schedule's name, or what `--name` gave. */
  name: string;
  /** The agent's last words, with secrets masked. */
  result: string;
  verified: boolean;
}

type Row = Omit<InboxItem, keyof RunFacts | "verified"> & { verified: number; facts: string };

export interface InboxSchema {
  inbox: Row;
}

export const resultRow = defineRow<InboxItem>()(({ z, machine, name, path, prose, clipped, count, time }) =>
  z.object({
    id: name,
    at: time,
    machine,
    session: name,
    project: path,
    name: clipped(300),
    result: clipped(200_000),
    verified: z.boolean(),
    status: z.enum([
      "verified",
      "needs review",
      "not verified",
      "unchecked",
      "failed",
      "timed out",
      "over budget",
      "stopped",
    ]),
    detail: prose,
    gates: z.array(z.object({ name: clipped(300), status: name })),
    concerns: z.array(prose),
    files: z.array(clipped(5000)),
    filesChanged: count,
    held: z.array(z.object({ id: name, summary: prose, state: z.enum(heldStates), decidedBy: name })),
    refused: z.array(z.object({ summary: prose, reason: prose })),
    costUsd: z.number().nonnegative(),
    durationMs: z.number().nonnegative(),
  }),
);

export const inboxTables = defineTables<InboxSchema>({
  owner: "inbox",
  migrations: [
    async ({ schema }) => {
      const table = schema
        .createTable("inbox")
        .addColumn("id", "text", (column) => column.primaryKey())
        .addColumn("at", "bigint", (column) => column.notNull())
        .addColumn("verified", "integer", (column) => column.notNull());
      await ["machine", "session", "project", "name", "result", "facts"]
        .reduce((built, name) => built.addColumn(name, "text", (column) => column.notNull()), table)
        .execute();
      await schema.createIndex("inbox_at").on("inbox").columns(["at", "id"]).execute();
    },
  ],
  onHub: true,
  tables: {
    inbox: {
      holds: "The results of runs",
      perMachine: true,
      keep: "forever",
      erase: false,
      hub: {
        kind: "result",
        row: resultRow,
        key: ["id"],
        audit: true,
        sync: {
          neverDropped: true,
          load: async (db, [id]) => (await listInbox(db, { id, machine: "", limit: 1 }))[0],
          async save(db, items: InboxItem[]) {
            const added: InboxItem[] = [];
            for (const item of items) if (await addToInbox(db, item)) added.push(item);
            return added;
          },
        },
      },
    },
  },
});

/** False if the run's result is there already, so a retry adds nothing. */
export async function addToInbox(db: Kysely<InboxSchema>, item: InboxItem): Promise<boolean> {
  const { id, at, machine, session, project, name, result, verified, ...facts } = item;
  const added = await db
    .insertInto("inbox")
    .values({ id, at, machine, session, project, name, result, verified: +verified, facts: JSON.stringify(facts) })
    .onConflict((conflict) => conflict.doNothing())
    .returning("id")
    .executeTakeFirst();
  return added !== undefined;
}

export interface InboxFilter {
  limit: number;
  /** An id, or its start. */
  id?: string;
  machine?: string;
}

/** Newest first. */
export async function listInbox(db: Kysely<InboxSchema>, { limit, id, machine }: InboxFilter): Promise<InboxItem[]> {
  let query = db.selectFrom("inbox").selectAll().orderBy("at", "desc").orderBy("id", "desc").limit(limit);
  if (id !== undefined) query = query.where(sql<string>`substr(id, 1, ${sql.lit(id.length)})`, "=", id);
  if (machine !== undefined) query = query.where("machine", "=", machine);
  const rows = await query.execute();
  return rows.map(({ facts, verified, ...row }) => ({
    ...(parseStored(storedFacts, facts) ?? damagedFacts),
    ...row,
    verified: verified === 1,
  }));
}
