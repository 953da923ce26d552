import { openTables } from "../../store/tables.ts";
import { recordDecision } from "../log/table.ts";
import type { Moment } from "../timeline/api.ts";
import { type Actor, stateFor } from "./gates.ts";
import { labelOf } from "./messages.ts";
import { findingLine, type GateState, type GateStatus, gateStateOf, receiptTables, saveGateState } from "./table.ts";
import type { Concern } from "./weakening/finding.ts";

/** A concern stands until its files are put back, or the person accepts it. */
export interface StandingConcern extends Concern {
  /** The moment that its files were compared with. */
  since?: Moment;
  /** Stands for the concern with its files' content. The person accepts just this. */
  stamp: string;
  /** Set if it breaks a rule of the guard. */
  rule?: string;
}

/** The latest word of one gate on the actor's work in one worktree, or on one branch. */
export interface GateResult {
  root: string;
  branch?: string;
  /** Empty for what no gate found, and then `from` says what did. */
  gate: string;
  from?: "diff" | "rules";
  status: GateStatus | "running";
  summary: string;
  log?: string;
  concerns?: StandingConcern[];
  proof?: string[];
  /** The background run that will bring the result. */
  job?: string;
  /** The person has yet to hear of this failure. */
  untold?: boolean;
}

export const placeOf = ({
  project,
  branch,
}: Pick<Actor, "project" | "branch">): Pick<GateResult, "root" | "branch"> => ({
  root: project.root,
  branch: branch?.name,
});

export const isAt = (result: GateResult, { project, branch }: Actor): boolean =>
  result.root === project.root && result.branch === branch?.name;

export const loadResults = async (actor: Actor): Promise<GateResult[]> => (await stateFor(actor).get("results")) ?? [];

export async function updateResults(
  actor: Actor,
  change: (results: GateResult[]) => GateResult[],
): Promise<GateResult[]> {
  const before = await loadResults(actor);
  const after = change(before);
  // An excerpt is for the agent alone, and is not kept.
  const stored = JSON.stringify(after, (key, value) => (key === "excerpt" ? undefined : value));
  if (stored !== JSON.stringify(before)) await stateFor(actor).set("results", JSON.parse(stored));
  return after;
}

const idOf = ({ root, branch, gate, from }: GateResult): string => JSON.stringify([root, branch, gate, from]);

/** A result that brings no `concerns` of its own, such as a failure, leaves the earlier ones standing. */
export const withResults =
  (newer: GateResult[]) =>
  (results: GateResult[]): GateResult[] => {
    const all = new Map(results.map((result) => [idOf(result), result]));
    for (const result of newer)
      all.set(idOf(result), { ...result, concerns: result.concerns ?? all.get(idOf(result))?.concerns });
    return [...all.values()].filter(({ from, concerns }) => !from || concerns?.length);
  };

/** The concerns that the person has not accepted, each once. */
export async function openConcerns(actor: Actor, results: GateResult[]): Promise<StandingConcern[]> {
  const all = results.flatMap(({ concerns = [] }) => concerns);
  const accepted = new Set(all.length ? await stateFor(actor).get<string[]>("accepted") : []);
  return all.filter(
    ({ key, stamp }, index) => !accepted.has(stamp) && all.findIndex((one) => one.key === key) === index,
  );
}

/** Whether a failure found in the background is news to the person. The caller tells them. */
export async function takeUnreportedFailure(actor: Actor): Promise<boolean> {
  if (!(await loadResults(actor)).some(({ untold }) => untold)) return false;
  await updateResults(actor, (all) => all.map((result) => ({ ...result, untold: undefined })));
  return true;
}

export const failingOf = (results: GateResult[], root: string): GateState["failing"] =>
  results.flatMap(({ status, summary, ...result }) =>
    status === "pass" || status === "running" ? [] : { gate: labelOf(result, root), status, summary },
  );

/** Gates that were meant to run and could not must not look like a pass. */
function configFailure({ policy }: Actor): GateState["failing"] {
  const untrusted = "It waits for `tenterhook trust`, so gates in it may not have run.";
  const summary = policy.problems.length ? "It has errors, so its last good version ran." : policy.inert && untrusted;
  return summary ? [{ gate: "config", status: "error", summary }] : [];
}

export type Standing = Pick<GateState, "status" | "failing" | "gates" | "findings" | "proof">;

/** What the results come to, once the agent is no longer at work on them. */
export async function standingOf(actor: Actor, results: GateResult[]): Promise<Standing> {
  const { root } = actor.project;
  const ofGates = results.filter(({ from }) => !from);
  const concerns = await openConcerns(actor, results);
  const failing = [
    ...failingOf(results, root),
    ...concerns.flatMap(({ rule, path, text }) =>
      rule ? { gate: rule, status: "fail" as const, summary: `${path}: ${text}` } : [],
    ),
    ...(ofGates.length ? configFailure(actor) : []),
  ];
  const findings = concerns
    .filter(({ rule }) => !rule)
    .map(({ path, line, text, before, after }) => ({ path, line, text, before, after }));
  const running = ofGates.some(({ status }) => status === "running");
  const passed = findings.length ? "needs review" : ofGates.length ? "verified" : "unchecked";
  return {
    status: failing.length ? "not verified" : running ? "pending" : passed,
    failing,
    findings: findings.slice(0, 100),
    gates: ofGates.flatMap(({ status, ...result }) =>
      status === "running" ? [] : { name: labelOf(result, root), status },
    ),
    proof: [...new Set(results.flatMap(({ proof = [] }) => proof))],
  };
}

export const loadGateState = async ({ dirs, session }: Actor): Promise<GateState | undefined> =>
  gateStateOf(await openTables(dirs, receiptTables), session.id);

/** Writes what `ps`, `run` and the page show. Unless something was `judged`, the same state again keeps its time. */
export async function publishGateState(
  actor: Actor,
  change: Partial<Standing & Pick<GateState, "files" | "reason">>,
  judged = false,
): Promise<void> {
  const { dirs, session, project } = actor;
  const last = await loadGateState(actor);
  const content = (state: typeof change) => {
    const { status = "unchecked", failing = [], gates = [], findings = [], proof = [], files = [] } = state;
    const reason = (findings.length && state.reason) || "";
    const concerns = [...findings.map(findingLine), ...(reason ? [`The agent's reason: ${reason}`] : [])];
    return { status, failing, gates, findings, reason, proof, concerns, files: files.slice(0, 1000) };
  };
  const next = content({ ...last, ...change });
  if (!judged && JSON.stringify(next) === JSON.stringify(content(last ?? {}))) return;
  const key = { machine: "", host: session.host, session: session.id, project: project.root };
  await saveGateState(await openTables(dirs, receiptTables), { ...key, at: Date.now(), ...next });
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
