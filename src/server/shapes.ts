import { z } from "zod";
import type { HeldCall } from "../features/approvals/table.ts";
import type { Receipt } from "../features/gates/table.ts";
import type { Score } from "../features/load/table.ts";
import type { Decision } from "../features/log/table.ts";
import { type SessionRow, sessionStates } from "../features/status/table.ts";
import { attempt } from "../lib/errors.ts";
import { clip } from "../lib/text/text.ts";
import type { InboxItem } from "../runs/table.ts";
import { text, time } from "./route.ts";

/** A report is cut to size rather than lost. */
const cut = (limit: number): z.ZodType<string> =>
  z.string().overwrite((given) => clip(given.replaceAll("\0", "\\u0000"), limit));

const name = cut(100);
// With the other columns of its index, this stays under PostgreSQL's limit for an entry.
const path = cut(600);
const prose = cut(20_000);
const count = z.int32().nonnegative();
const machine = cut(100).describe("The name of the token that reported it; empty for the server's own machine");
const jsonList = z.string().refine((json) => Array.isArray(attempt(() => JSON.parse(json))), "expected a JSON list");

const origin = { machine, host: name, session: name, project: path };
const heldState = z.enum(["pending", "approved", "denied", "expired", "withdrawn"]);

export const askedCall = z.object({
  host: name,
  session: name,
  pid: z.int().nonnegative(),
  run: name,
  project: path,
  cwd: text(5000),
  call: cut(200),
  fingerprint: text(128).describe("A hash of the exact call, its session and its folder"),
  summary: text(200_000).describe("The call, with secrets masked"),
  reason: prose,
});

export const heldCall = askedCall.extend({
  id: name,
  at: time,
  machine,
  state: heldState,
  expiresAt: time,
  decidedAt: time.nullable(),
  decidedBy: name,
  note: prose,
  usedAt: time.nullable(),
  usedBy: name,
}) satisfies z.ZodType<HeldCall>;

export const session = z.object({
  ...origin,
  branch: cut(300),
  state: z.enum(sessionStates),
  since: time,
  detail: cut(1000),
  subagents: count,
  gates: cut(1000),
  load: count.max(100),
  startedAt: time,
  seenAt: time,
  endedAt: time,
  changedAt: time,
}) satisfies z.ZodType<SessionRow>;

export const decision = z.object({
  id: name,
  at: time,
  ...origin,
  event: name,
  hook: cut(1000),
  verdict: name,
  rule: cut(1000),
  summary: prose,
  reason: prose,
  trace: text(100_000).pipe(jsonList).describe("Each hook's time and answers, as JSON"),
}) satisfies z.ZodType<Decision>;

export const score = z.object({
  machine,
  host: name,
  session: name,
  at: time,
  load: count.max(100),
  signals: text(10_000),
}) satisfies z.ZodType<Score>;

export const receipt = z.object({
  id: name,
  at: time,
  ...origin,
  gate: cut(300),
  command: prose,
  signature: name,
  tree: name,
  treeAfter: name,
  status: z.enum(["pass", "fail", "timeout", "error"]),
  code: z.int().nullable(),
  ms: count,
  flaky: count,
  excerpt: prose,
  log: cut(5000),
  failures: prose,
}) satisfies z.ZodType<Receipt>;

export const result = z.object({
  id: name,
  at: time,
  machine,
  session: name,
  project: path,
  name: cut(300),
  result: cut(200_000),
  verified: z.boolean(),
  status: z.enum(["verified", "not verified", "unchecked", "failed", "timed out", "over budget", "stopped"]),
  detail: prose,
  gates: z.array(z.object({ name: cut(300), status: name })),
  concerns: z.array(prose),
  files: z.array(cut(5000)),
  filesChanged: count,
  held: z.array(z.object({ id: name, summary: prose, state: heldState, decidedBy: name })),
  refused: z.array(z.object({ summary: prose, reason: prose })),
  costUsd: z.number().nonnegative(),
  durationMs: z.number().nonnegative(),
}) satisfies z.ZodType<InboxItem>;

/** For a query, where every value is text. */
export const number = z.coerce.number().int().nonnegative();
export const limit = (usual: number, most = 1000): z.ZodType<number> =>
  number
    .overwrite((asked) => Math.min(asked, most))
    .default(usual)
    .describe(`At most ${most} are given`);
