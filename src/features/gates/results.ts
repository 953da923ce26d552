import { openTables } from "../../store/tables.ts";
import { recordDecision } from "../log/table.ts";
import { stateFor } from "./changes/ledger.ts";
import type { Actor } from "./gates.ts";
import { labelOf } from "./messages.ts";
import { type GateState, type GateStatus, gateStateOf, receiptTables, saveGateState } from "./table.ts";

/** The latest word of one gate on the actor's work in one worktree. */
export interface GateResult {
  root: string;
  gate: string;
  status: GateStatus | "running";
  summary: string;
  log?: string;
  /** The background run that will bring the result. */
  job?: string;
  /** The person has yet to hear of this failure. */
  untold?: boolean;
}

export const loadResults = async (actor: Actor): Promise<GateResult[]> => (await stateFor(actor).get("results")) ?? [];

export async function updateResults(
  actor: Actor,
  change: (results: GateResult[]) => GateResult[],
): Promise<GateResult[]> {
  const before = await loadResults(actor);
  const after = change(before);
  if (JSON.stringify(after) !== JSON.stringify(before)) await stateFor(actor).set("results", after);
  return after;
}

export const withResults =
  (newer: GateResult[]) =>
  (results: GateResult[]): GateResult[] => [
    ...results.filter((old) => !newer.some(({ root, gate }) => root === old.root && gate === old.gate)),
    ...newer,
  ];

/** Whether a failure found in the background is news to the person. The caller tells them. */
export async function takeUnreportedFailure(actor: Actor): Promise<boolean> {
  if (!(await loadResults(actor)).some(({ untold }) => untold)) return false;
  await updateResults(actor, (all) => all.map((result) => ({ ...result, untold: undefined })));
  return true;
}

export const failingOf = (results: GateResult[], root: string): GateState["failing"] =>
  results.flatMap(({ status, summary, ...result }) =>
    status === "pass" || status === "running" ? [] : { gate: labelOf(result.gate, result.root, root), status, summary },
  );

export function statusOf(results: GateResult[]): GateState["status"] {
  if (results.some(({ status }) => status !== "pass" && status !== "running")) return "not verified";
  if (results.some(({ status }) => status === "running")) return "pending";
  return results.length ? "verified" : "unchecked";
}

export const loadGateState = async ({ dirs, session }: Actor): Promise<GateState | undefined> =>
  gateStateOf(await openTables(dirs, receiptTables), session.id);

/** Writes what `ps`, `run` and the page show. Unless something was `judged`, the same state again keeps its time. */
export async function publishGateState(
  actor: Actor,
  change: Partial<Pick<GateState, "status" | "failing" | "concerns" | "files">>,
  judged = false,
): Promise<void> {
  const { dirs, session, project } = actor;
  const last = await loadGateState(actor);
  const content = ({ status = "unchecked", failing = [], concerns = [], files = [] }: typeof change) => ({
    status,
    failing,
    concerns,
    files: files.slice(0, 1000),
  });
  const gates = (await loadResults(actor)).flatMap(({ gate, root, status }) =>
    status === "running" ? [] : { name: labelOf(gate, root, project.root), status },
  );
  const next = content({ ...last, ...change });
  if (!judged && JSON.stringify(next) === JSON.stringify(content(last ?? {}))) return;
  const key = { machine: "", host: session.host, session: session.id, project: project.root };
  await saveGateState(await openTables(dirs, receiptTables), { ...key, at: Date.now(), ...next, gates });
}

/** A line in `tenterhook log`, for what is no refusal. */
export const logEnding = (actor: Actor, event: string, verdict: string, reason: string): Promise<void> =>
  recordDecision(actor.dirs, {
    host: actor.session.host,
    session: actor.session.id,
    project: actor.project.root,
    event,
    hook: "gates",
    verdict,
    reason,
  });
