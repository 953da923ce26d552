import type { CreateTableBuilder, Kysely } from "kysely";
import * as v from "valibot";
import { oneLine, visible } from "../../lib/text/text.ts";
import type { Occurrence, Origin } from "../../store/fields.ts";
import { parseStored, word } from "../../store/json.ts";
import { defineRow, defineTables } from "../../store/tables.ts";

/** `error`: the check could not start. Only `pass` is a pass. */
export type GateStatus = "pass" | "fail" | "timeout" | "error";

/** One run of one gate. Its host and session are empty for a run by `tenterhook check`. */
export interface Receipt extends Occurrence {
  gate: string;
  /** With secrets masked. */
  command: string;
  /** Stands for the command and its folder, whatever the gate is called. */
  signature: string;
  /** The worktree's content id as the check started, and as it ended. Empty where it could not be read. */
  tree: string;
  treeAfter: string;
  status: GateStatus;
  /** Null if the check did not exit by itself. */
  code: number | null;
  ms: number;
  /** 1 if it failed, and then passed on the retry. */
  flaky: number;
  /** The part of the output that explains a failure, with secrets masked. */
  excerpt: string;
  /** The file that holds a failure's output, on the machine that ran it. */
  log: string;
  /** A hash of each thing that failed, separated by spaces. */
  failures: string;
}

/**
 * `refused`: the agent was sent back and is at work. `pending`: its changes wait for background work or for a running
 * check. `unchecked`: no gate applies to them. `needs review`: the gates pass, but only because the checks changed.
 */
export type SessionStatus = "verified" | "needs review" | "refused" | "not verified" | "pending" | "unchecked";

/** One reason why a pass cannot be taken at its word. Its texts are masked. */
export interface Finding {
  path?: string;
  line?: number;
  text: string;
  /** The old and the new expectation, a few lines each. */
  before?: string;
  after?: string;
}

/** The parts of a state that are stored together, as JSON. */
interface Details {
  /** Each gate's latest word on the session's work, also where an earlier pass was reused. */
  gates: { name: string; status: GateStatus }[];
  findings: Finding[];
  /** What the agent said when it kept the changes behind the findings. */
  reason: string;
  /** Which new tests fail on the old code. A sentence each. */
  proof: string[];
}

/** Where a session stands with the gates. One that has changed nothing and met no gate has none. */
export interface GateState extends Origin, Details {
  at: number;
  status: SessionStatus;
  /** The gates that fail, each with one line on why. */
  failing: { gate: string; status: GateStatus; summary: string }[];
  /** The findings and the reason, a line each. */
  concerns: string[];
  /** The first 1,000 files that the session changed, by path from `project`. */
  files: string[];
}

const storedFailing = v.array(v.object({ gate: v.string(), summary: v.string(), status: word<GateStatus>() }));
const storedTexts = v.array(v.string());

type Listed = "failing" | "concerns" | "files";

/** The lists are JSON. */
export type GateStateRow = Omit<GateState, Listed | keyof Details> & Record<Listed | "details", string>;

export interface ReceiptSchema {
  receipts: Receipt;
  gate_states: GateStateRow;
}

type Db = Kysely<ReceiptSchema>;
type Table = CreateTableBuilder<string, string>;

const withColumns = (table: Table, type: "text" | "bigint" | "integer", names: string[]): Table =>
  names.reduce((built, name) => built.addColumn(name, type, (column) => column.notNull()), table);

export const receiptRow = defineRow<Receipt>()(({ z, origin, name, prose, clipped, count, time }) =>
  z.object({
    id: name,
    at: time,
    ...origin,
    gate: clipped(300),
    command: prose,
    signature: name,
    tree: name,
    treeAfter: name,
    status: z.enum(["pass", "fail", "timeout", "error"]),
    code: z.int().nullable(),
    ms: count,
    flaky: count,
    excerpt: prose,
    log: clipped(5000),
    failures: prose,
  }),
);

export const receiptTables = defineTables<ReceiptSchema>({
  owner: "receipts",
  migrations: [
    async ({ schema }) => {
      const table = (name: string, texts: string[]): Table =>
        withColumns(withColumns(schema.createTable(name), "bigint", ["at"]), "text", [
          ...["machine", "host", "session", "project", "status"],
          ...texts,
        ]);
      const texts = ["id", "gate", "command", "signature", "tree", "treeAfter", "excerpt", "log", "failures"];
      await withColumns(table("receipts", texts), "integer", ["ms", "flaky"])
        .addColumn("code", "bigint")
        .addPrimaryKeyConstraint("receipts_id", ["id"])
        .execute();
      await schema.createIndex("receipts_at").on("receipts").columns(["at", "id"]).execute();
      await schema.createIndex("receipts_check").on("receipts").columns(["project", "signature", "at"]).execute();
      await table("gate_states", ["failing", "concerns", "files"])
        .addPrimaryKeyConstraint("gate_states_key", ["session", "host", "machine"])
        .execute();
      await schema.createIndex("gate_states_at").on("gate_states").columns(["at"]).execute();
    },
    ({ schema }) =>
      schema
        .alterTable("gate_states")
        .addColumn("details", "text", (column) => column.notNull().defaultTo("{}"))
        .execute(),
  ],
  onHub: true,
  tables: {
    receipts: {
      holds: "Each run of a gate",
      perMachine: true,
      keep: { rows: 10_000 },
      erase: true,
      hub: { kind: "receipt", row: receiptRow, key: ["id"], sync: {}, audit: true },
    },
    gate_states: {
      holds: "Where each session stands with the gates",
      perMachine: true,
      keep: { rows: 10_000 },
      erase: true,
    },
  },
});

/** Adding the same receipt twice is the same as once. */
export async function addReceipt(db: Db, receipt: Receipt): Promise<void> {
  await db
    .insertInto("receipts")
    .values(receipt)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export interface GateFilter {
  machine?: string;
  limit: number;
  session?: string;
  project?: string;
  since?: number;
}

/** Newest first. */
export function listReceipts(db: Db, { limit, machine, session, project, since }: GateFilter): Promise<Receipt[]> {
  let query = db.selectFrom("receipts").selectAll().orderBy("at", "desc").orderBy("id", "desc").limit(limit);
  if (machine !== undefined) query = query.where("machine", "=", machine);
  if (session) query = query.where("session", "=", session);
  if (project) query = query.where("project", "=", project);
  if (since) query = query.where("at", ">=", since);
  return query.execute();
}

export async function saveGateState(
  db: Db,
  { gates, findings, reason, proof, ...state }: Omit<GateState, keyof Details> & Partial<Details>,
): Promise<void> {
  const row: GateStateRow = {
    ...state,
    details: JSON.stringify({ gates, findings, reason, proof }),
    failing: JSON.stringify(state.failing),
    concerns: JSON.stringify(state.concerns),
    files: JSON.stringify(state.files.slice(0, 1000)),
  };
  await db
    .insertInto("gate_states")
    .values(row)
    .onConflict((conflict) => conflict.columns(["session", "host", "machine"]).doUpdateSet(row))
    .execute();
}

/** Newest first. */
export async function listGateStates(
  db: Db,
  { limit, machine, session, project, since }: GateFilter,
): Promise<GateState[]> {
  let query = db.selectFrom("gate_states").selectAll().orderBy("at", "desc").limit(limit);
  if (machine !== undefined) query = query.where("machine", "=", machine);
  if (session) query = query.where("session", "=", session);
  if (project) query = query.where("project", "=", project);
  if (since) query = query.where("at", ">=", since);
  return (await query.execute()).map(({ details, ...row }) => ({
    ...row,
    ...{ gates: [], findings: [], reason: "", proof: [] },
    ...JSON.parse(details),
    failing: parseStored(storedFailing, row.failing) ?? [],
    concerns: parseStored(storedTexts, row.concerns) ?? ["The record of concerns is damaged."],
    files: parseStored(storedTexts, row.files) ?? [],
  }));
}

export const gateStateOf = async (db: Db, session: string): Promise<GateState | undefined> =>
  (await listGateStates(db, { session, limit: 1 }))[0];

/** Such as `not verified (tests, lint)`. */
export const describeGateState = ({ status, failing }: Pick<GateState, "status" | "failing">): string =>
  failing.length ? `${status} (${failing.map(({ gate }) => gate).join(", ")})` : status;

export const findingLine = ({ path, text, before, after }: Finding): string =>
  [path ? `${visible(path)}: ${text}` : text, before && `Was: ${oneLine(before)}`, after && `Now: ${oneLine(after)}`]
    .filter(Boolean)
    .join(" ");

/** Lines from `findingLine`, without the source that they quote. */
export const withoutQuotedParts = (lines: string): string => lines.replace(/ (Was|Now): [^\n]*/g, "");

type Found = Pick<GateState, "findings" | "concerns">;

/** The findings, and the concerns that repeat them, without the source lines that they quote. */
export function withoutQuotes({ findings, concerns }: Found): Found {
  const bare = ({ before: _, after: __, ...finding }: Finding): Finding => finding;
  const lines = new Map(findings.map((finding) => [findingLine(finding), findingLine(bare(finding))]));
  return { findings: findings.map(bare), concerns: concerns.map((line) => lines.get(line) ?? line) };
}
