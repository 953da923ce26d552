import { type ExpressionBuilder, type Kysely, sql } from "kysely";
import type { Dirs } from "../../lib/dirs.ts";
import { randomHex } from "../../lib/hash.ts";
import { redact } from "../../lib/secrets/redact.ts";
import { withoutSourceLines } from "../../lib/text/source-lines.ts";
import type { Occurrence } from "../../store/fields.ts";
import { defineRow, defineTables, openTables } from "../../store/tables.ts";
import type { CallOutcome } from "../approvals/api.ts";
import { type ApprovalSchema, approvalTables, asOfNow, fromRow } from "../approvals/table.ts";

export interface Decision extends Occurrence {
  event: string;
  /** The hooks that decided, separated by commas. */
  hook: string;
  /** An answer's kind, such as `deny`, or a feature's own word, such as `not verified`. */
  verdict: string;
  /** The rules' ids, separated by commas. */
  rule: string;
  /** The call that was judged, if any. */
  summary: string;
  reason: string;
  /** Each hook's time and answers, as JSON. */
  trace: string;
  /** The id of the call's record among the approvals, if a person was asked about it or let it through. */
  held: string;
}

/** A decision as it is shown, with what came of its call where that has a record. */
export interface ListedDecision extends Decision {
  outcome?: Required<CallOutcome> & { note: string; cause?: string };
}

export interface DecisionSchema {
  decisions: Decision;
}

const textColumns = [
  "machine",
  "host",
  "session",
  "project",
  "event",
  "hook",
  "verdict",
  "rule",
  "summary",
  "reason",
  "trace",
];

export const decisionRow = defineRow<Decision>()(({ z, origin, name, prose, text, clipped, time, jsonList }) =>
  z.object({
    id: name,
    at: time,
    ...origin,
    event: name,
    hook: clipped(1000),
    verdict: name,
    rule: clipped(1000),
    summary: prose,
    reason: prose,
    trace: text(100_000).pipe(jsonList).describe("Each hook's time and answers, as JSON"),
    held: name.default("").describe("The id of the call's record among the approvals, if it has one"),
  }),
);

export const decisionTables = defineTables<DecisionSchema>({
  owner: "decisions",
  migrations: [
    async ({ schema }) => {
      const table = schema
        .createTable("decisions")
        .addColumn("id", "text", (column) => column.primaryKey())
        .addColumn("at", "bigint", (column) => column.notNull());
      await textColumns
        .reduce((built, name) => built.addColumn(name, "text", (column) => column.notNull()), table)
        .execute();
      await schema.createIndex("decisions_at").on("decisions").columns(["at", "id"]).execute();
      await schema.createIndex("decisions_session").on("decisions").columns(["session", "at"]).execute();
    },
    ({ schema }) =>
      schema
        .alterTable("decisions")
        .addColumn("held", "text", (column) => column.notNull().defaultTo(""))
        .execute(),
  ],
  onHub: true,
  tables: {
    decisions: {
      holds: "Each decision, with its trace",
      perMachine: true,
      keep: { rows: 200_000 },
      erase: true,
      hub: {
        kind: "decision",
        row: decisionRow,
        key: ["id"],
        sync: { load: asReported },
        audit: true,
        present: withOutcomes,
      },
    },
  },
});

/** The source lines that the gates' findings quote stay in this machine's log. */
export const decisionWithoutContent = (row: Decision): Decision =>
  row.hook.split(",").includes("gates") ? { ...row, reason: withoutSourceLines(row.reason) } : row;

async function asReported(db: Db, [id = ""]: string[]): Promise<Decision | undefined> {
  const row = await db
    .selectFrom("decisions")
    .selectAll()
    .where("id", "=", id)
    .where("machine", "=", "")
    .executeTakeFirst();
  return row && decisionWithoutContent(row);
}

export type NewDecision = Pick<Decision, "host" | "session" | "project" | "event" | "hook" | "verdict" | "reason"> &
  Partial<Pick<Decision, "rule" | "summary" | "trace" | "held">>;

/** It starts with the time, so that a hub's index of ids grows at its end. */
export const decisionId = (at: number): string => at.toString(16) + randomHex(6);

/** Adds a line to `tenterhook log`, with secrets masked. */
export async function recordDecision(dirs: Dirs, decision: NewDecision): Promise<void> {
  const at = Date.now();
  const texts = { summary: await redact(decision.summary ?? "", 4000), reason: await redact(decision.reason, 4000) };
  const db = await openTables(dirs, decisionTables);
  await db
    .insertInto("decisions")
    .values({
      id: decisionId(at),
      at,
      machine: "",
      rule: "",
      trace: "[]",
      ...decision,
      held: decision.held ?? "",
      ...texts,
    })
    .execute();
}

/** Where a page ends, in a list that is ordered by time and id. */
export interface PageCursor {
  at: number;
  id: string;
}

export interface DecisionFilter {
  limit: number;
  machine?: string;
  session?: string;
  project?: string;
  /** Or `approved` or `refused`, for what came of a call that a person was asked about. */
  verdict?: string;
  since?: number;
  /** Only those that come after this one in the list. */
  before?: PageCursor;
  /** Words, in any order and letter case. Each is in the call, the reason, the rule, the place or who answered. */
  search?: string;
}

type Db = Kysely<DecisionSchema>;
type Joined = DecisionSchema & ApprovalSchema;

/** This user's decisions, ready for `listDecisions`. */
export async function openDecisions(dirs: Dirs): Promise<Db> {
  await openTables(dirs, approvalTables);
  return openTables(dirs, decisionTables);
}

/** A machine names its own records. The server's own machine may also hold its calls on that server, under a name. */
const mayShow = (decision: Decision, machine: string): boolean =>
  decision.machine === "" || decision.machine === machine;

async function withOutcomes(db: Db, decisions: Decision[]): Promise<ListedDecision[]> {
  const ids = decisions.flatMap(({ held }) => held || []);
  if (!ids.length) return decisions;
  const rows = await (db as unknown as Kysely<Joined>)
    .selectFrom("approvals")
    .selectAll()
    .where("id", "in", ids)
    .execute();
  const records = new Map(rows.map((row) => [row.id, asOfNow(fromRow(row))]));
  return decisions.map((decision) => {
    const record = records.get(decision.held);
    if (!record || !mayShow(decision, record.machine)) return decision;
    const { state, decidedBy, via, ran, usedAt, note, facts } = record;
    return { ...decision, outcome: { state, decidedBy, via, ran, usedAt, note, cause: facts.cause } };
  });
}

const searched = [
  ...(["summary", "reason", "rule", "project", "machine", "verdict"] as const).map((name) => `decisions.${name}`),
  "approvals.decidedBy",
  "approvals.summary",
];

/** The two engines share no plain test for a substring, but a text that `replace` changes holds it. */
const holdsWord = ({ or, eb, fn, val }: ExpressionBuilder<Joined, keyof Joined>, word: string) =>
  or(
    searched.map((column) => {
      const lower = fn<string>("lower", [sql.ref(column)]);
      return eb(fn("replace", [lower, fn("lower", [val(word)]), val("")]), "!=", lower);
    }),
  );

/** Newest first. */
export async function listDecisions(
  db: Db,
  { limit, since, before, search = "", verdict, ...equal }: DecisionFilter,
): Promise<ListedDecision[]> {
  let query = (db as unknown as Kysely<Joined>)
    .selectFrom("decisions")
    .leftJoin("approvals", (join) =>
      join.onRef("approvals.id", "=", "decisions.held").on(sql<boolean>`decisions.machine in ('', approvals.machine)`),
    )
    .selectAll("decisions")
    .orderBy("decisions.at", "desc")
    .orderBy("decisions.id", "desc")
    .limit(limit);
  for (const column of ["machine", "session", "project"] as const) {
    const value = equal[column];
    if (value !== undefined) query = query.where(`decisions.${column}`, "=", value);
  }
  if (verdict === "approved") query = query.where("approvals.state", "=", "approved");
  else if (verdict === "refused") query = query.where("approvals.state", "in", ["denied", "expired"]);
  else if (verdict !== undefined) query = query.where("verdict", "=", verdict);
  if (since) query = query.where("decisions.at", ">=", since);
  if (before) query = query.where(sql<boolean>`(decisions.at, decisions.id) < (${before.at}, ${before.id})`);
  for (const word of search.split(/\s+/).filter(Boolean).slice(0, 20))
    query = query.where((row) => holdsWord(row as never, word));
  return withOutcomes(db, await query.execute());
}

/** The verdicts and machines among the newest decisions, for a filter to offer. */
export async function decisionChoices(db: Db): Promise<Pick<Decision, "verdict" | "machine">[]> {
  const newest = db.selectFrom("decisions").select(["verdict", "machine"]).orderBy("at", "desc").limit(50_000);
  return db.selectFrom(newest.as("newest")).selectAll().distinct().execute();
}

export interface Interruptions {
  rule: string;
  asked: number;
  denied: number;
}

/** How often each rule has stopped a call, the most frequent first. */
export async function countInterruptions(
  db: Kysely<DecisionSchema>,
  { since, session, project }: Pick<DecisionFilter, "since" | "session" | "project">,
): Promise<Interruptions[]> {
  let query = db
    .selectFrom("decisions")
    .select(({ fn }) => ["rule", "hook", "verdict", fn.countAll().as("times")])
    .where("verdict", "in", ["ask", "deny"])
    .groupBy(["rule", "hook", "verdict"]);
  if (since) query = query.where("at", ">=", since);
  if (session) query = query.where("session", "=", session);
  if (project) query = query.where("project", "=", project);
  const counts = new Map<string, Interruptions>();
  for (const { rule: rules, hook, verdict, times } of await query.execute())
    for (const rule of (rules || hook).split(",")) {
      const count = counts.get(rule) ?? { rule, asked: 0, denied: 0 };
      count[verdict === "ask" ? "asked" : "denied"] += Number(times);
      counts.set(rule, count);
    }
  return [...counts.values()].sort((a, b) => b.asked + b.denied - a.asked - a.denied);
}
