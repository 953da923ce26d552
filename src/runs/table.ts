import { type Kysely, sql } from "kysely";
import * as v from "valibot";
import type { CallOutcome } from "../features/approvals/api.ts";
import { type HeldState, heldCallRow } from "../features/approvals/table.ts";
import { type Finding, withoutQuotes } from "../features/gates/table.ts";
import type { FileStat } from "../lib/text/diffstat.ts";
import { withoutSourceLines } from "../lib/text/source-lines.ts";
import { parseStored, type Stored, word } from "../store/json.ts";
import { defineRow, defineTables } from "../store/tables.ts";

/** `unchecked`: the agent finished, and no gate applies to its work. */
export type RunStatus =
  "verified" | "needs review" | "not verified" | "unchecked" | "failed" | "timed out" | "over budget" | "stopped";

/** One file's part of a diff, or a sentence on why it is not shown. */
export interface Patch {
  path: string;
  patch: string;
}

/** What a result from an earlier release lacks. */
interface ReviewFacts {
  /** Made from the run's commits or last words, never from its prompt. */
  title: string;
  /** What the agent's last words end by asking, if anything. */
  question: string;
  branch: string;
  /** The run's own worktree, if it has one that is still there. */
  worktree: string;
  commits: { id: string; branch: string; subject: string }[];
  /** The first 200 files, those that need review first. `review` says why they do. */
  diffstat: (FileStat & { review?: string })[];
  /** False if the timeline did not follow it, so that its files are not known. */
  followed: boolean;
  /** Why it needs review, what the agent said to that, and which new tests fail on the old code. */
  findings: Finding[];
  reason: string;
  proof: string[];
}

const noReviewFacts: ReviewFacts = {
  ...{ title: "", question: "", branch: "", worktree: "", reason: "", followed: true },
  ...{ commits: [], diffstat: [], findings: [], proof: [] },
};

/** What is known of a run, whatever the agent says. */
export interface RunFacts extends ReviewFacts {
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
  held: ({ id: string; summary: string } & CallOutcome)[];
  refused: { summary: string; reason: string }[];
  costUsd: number;
  durationMs: number;
}

/** Facts that a result from an earlier release lacks are filled in. */
export const withAllFacts = <T extends Omit<RunFacts, keyof ReviewFacts>>(facts: T): T & ReviewFacts => ({
  ...noReviewFacts,
  ...facts,
});

export const storedFacts: Stored<Omit<RunFacts, keyof ReviewFacts>> = v.object({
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
  ...noReviewFacts,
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

/** The result of one run. When a run is continued, its next result takes the place of this one. */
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

/** A result with its diff, which it has only on a machine that opts in to sending that to a hub. */
type SentItem = InboxItem & { patches?: Patch[] };

/** A result as a hub gets it from a machine that does not opt in. The reason for a refusal can quote a file too. */
export const resultWithoutContent = (item: InboxItem): InboxItem => ({
  ...item,
  ...withoutQuotes(withAllFacts(item)),
  refused: item.refused.map((call) => ({ ...call, reason: withoutSourceLines(call.reason) })),
});

type Row = Omit<InboxItem, keyof RunFacts | "verified"> & { verified: number; facts: string; patches: string };

export interface InboxSchema {
  inbox: Row;
}

export const resultRow = defineRow<InboxItem>()((fields) => {
  const { z, machine, name, path, prose, clipped, count, time, fileStat } = fields;
  const outcome = heldCallRow(fields).pick({ id: true, state: true, decidedBy: true, via: true, ran: true });
  const finding = z.object({ path: prose, line: count, before: prose, after: prose }).partial().extend({ text: prose });
  return z.object({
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
    held: z.array(outcome.extend({ summary: prose })),
    refused: z.array(z.object({ summary: prose, reason: prose })),
    costUsd: z.number().nonnegative(),
    durationMs: z.number().nonnegative(),
    title: clipped(300).default(""),
    question: prose.default(""),
    branch: clipped(300).default(""),
    worktree: clipped(5000).default(""),
    commits: z.array(z.object({ id: name, branch: clipped(300), subject: prose })).default([]),
    diffstat: z.array(fileStat.extend({ review: name.optional() })).default([]),
    followed: z.boolean().default(true),
    findings: z.array(finding).default([]),
    reason: prose.default(""),
    proof: z.array(prose).default([]),
  });
});

export const patchRow = defineRow<Patch>()(({ z, clipped }) =>
  z.object({ path: clipped(5000), patch: clipped(200_000) }),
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
    ({ schema }) =>
      schema
        .alterTable("inbox")
        .addColumn("patches", "text", (column) => column.notNull().defaultTo(""))
        .execute(),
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
        row: (fields) => resultRow(fields).extend({ patches: patchRow(fields).array().optional() }),
        present: (_, rows: Row[]) => rows.map(({ patches: _, ...row }) => row),
        key: ["id"],
        audit: true,
        sync: {
          neverDropped: true,
          updates: true,
          async load(db, [id]) {
            const [item] = await listInbox(db, { id, machine: "", limit: 1 });
            const patches = item && (await sentPatches(db, item.id));
            return item && (patches ? { ...item, patches } : resultWithoutContent(item));
          },
          async save(db, items: SentItem[]) {
            const added: InboxItem[] = [];
            for (const item of items) if (await addToInbox(db, item)) added.push(item);
            return added;
          },
        },
      },
    },
  },
});

/** False if this result or a later one of its run is there already, so a retry changes nothing. */
export async function addToInbox(db: Kysely<InboxSchema>, item: SentItem): Promise<boolean> {
  const { id, at, machine, session, project, name, result, verified, patches, ...facts } = item;
  const row = {
    ...{ id, at, machine, session, project, name, result, verified: +verified },
    facts: JSON.stringify(facts),
    patches: patches ? JSON.stringify(patches) : "",
  };
  const added = await db
    .insertInto("inbox")
    .values(row)
    .onConflict((conflict) =>
      conflict.column("id").doUpdateSet(row).where("inbox.machine", "=", machine).where("inbox.at", "<", at),
    )
    .returning("id")
    .executeTakeFirst();
  return added !== undefined;
}

const storedPatches: Stored<Patch[]> = v.array(v.object({ path: v.string(), patch: v.string() }));

/** Undefined unless the run's machine opted in to sending its diff. */
export async function sentPatches(db: Kysely<InboxSchema>, id: string): Promise<Patch[] | undefined> {
  const row = await db.selectFrom("inbox").select("patches").where("id", "=", id).executeTakeFirst();
  return parseStored(storedPatches, row?.patches ?? "");
}

export interface InboxFilter {
  limit: number;
  /** An id, or its start. */
  id?: string;
  machine?: string;
}

/** Newest first. */
export async function listInbox(db: Kysely<InboxSchema>, { limit, id, machine }: InboxFilter): Promise<InboxItem[]> {
  const columns = ["id", "at", "machine", "session", "project", "name", "result", "verified", "facts"] as const;
  let query = db.selectFrom("inbox").select(columns).orderBy("at", "desc").orderBy("id", "desc").limit(limit);
  if (id !== undefined) query = query.where(sql<string>`substr(id, 1, ${sql.lit(id.length)})`, "=", id);
  if (machine !== undefined) query = query.where("machine", "=", machine);
  const rows = await query.execute();
  return rows.map(({ facts, verified, ...row }) => ({
    ...withAllFacts(parseStored(storedFacts, facts) ?? damagedFacts),
    ...row,
    verified: verified === 1,
  }));
}
