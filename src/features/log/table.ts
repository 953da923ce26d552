import type { Kysely } from "kysely";
import type { Dirs } from "../../lib/dirs.ts";
import { randomHex } from "../../lib/hash.ts";
import { redact } from "../../lib/secrets/redact.ts";
import { defineRow, defineTables, openTables } from "../../store/tables.ts";

export interface Decision {
  id: string;
  at: number;
  /** Empty here; on a hub, the machine that reported it. */
  machine: string;
  host: string;
  session: string;
  project: string;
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
  ],
  onHub: true,
  tables: {
    decisions: {
      holds: "Each decision, with its trace",
      perMachine: true,
      keep: { rows: 200_000 },
      erase: true,
      hub: { kind: "decision", row: decisionRow, key: ["id"], sync: {}, audit: true },
    },
  },
});

export type NewDecision = Pick<Decision, "host" | "session" | "project" | "event" | "hook" | "verdict" | "reason"> &
  Partial<Pick<Decision, "rule" | "summary" | "trace">>;

/** It starts with the time, so that a hub's index of ids grows at its end. */
export const decisionId = (at: number): string => at.toString(16) + randomHex(6);

/** Adds a line to `tenterhook log`, with secrets masked. */
export async function recordDecision(dirs: Dirs, decision: NewDecision): Promise<void> {
  const at = Date.now();
  const texts = { summary: await redact(decision.summary ?? "", 4000), reason: await redact(decision.reason, 4000) };
  const db = await openTables(dirs, decisionTables);
  await db
    .insertInto("decisions")
    .values({ id: decisionId(at), at, machine: "", rule: "", trace: "[]", ...decision, ...texts })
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
  verdict?: string;
  since?: number;
  /** Only those that come after this one in the list. */
  before?: PageCursor;
  /** Text in the call, the reason, the rule, the project or the machine, in any letter case. */
  search?: string;
}

/** Newest first. */
export function listDecisions(
  db: Kysely<DecisionSchema>,
  { limit, since, before, search, ...equal }: DecisionFilter,
): Promise<Decision[]> {
  let query = db.selectFrom("decisions").selectAll().orderBy("at", "desc").orderBy("id", "desc").limit(limit);
  for (const column of ["machine", "session", "project", "verdict"] as const) {
    const value = equal[column];
    if (value !== undefined) query = query.where(column, "=", value);
  }
  if (since) query = query.where("at", ">=", since);
  if (before) query = query.where((row) => row(row.refTuple("at", "id"), "<", row.tuple(before.at, before.id)));
  if (search) {
    // The two engines share no plain test for a substring, but a text that `replace` changes holds it.
    query = query.where(({ or, eb, fn, val }) =>
      or(
        (["summary", "reason", "rule", "project", "machine"] as const).map((column) => {
          const lower = fn<string>("lower", [column]);
          return eb(fn("replace", [lower, fn("lower", [val(search)]), val("")]), "!=", lower);
        }),
      ),
    );
  }
  return query.execute();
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
