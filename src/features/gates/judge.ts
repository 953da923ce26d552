import { closeBudget, type RefusalCount, type RefusalKind, spendRefusal } from "./budget.ts";
import { saveWork, type Work } from "./changes/ledger.ts";
import type { Works } from "./changes/works.ts";
import type { Checked } from "./checks/check.ts";
import type { FailedCheck } from "./checks/earlier-failures.ts";
import type { Gate } from "./config.ts";
import { examine, mendedGates } from "./examine.ts";
import { type Actor, stateFor } from "./gates.ts";
import type { Objections } from "./messages.ts";
import {
  type GateResult,
  isAt,
  loadResults,
  openConcerns,
  type StandingConcern,
  updateResults,
  withResults,
} from "./results.ts";

export interface Judgement {
  checked: Checked[];
  failed: FailedCheck[];
  /** Set if the agent is to be sent back. */
  objections?: Objections;
  /** Set if there was cause to send it back. */
  spent?: RefusalCount;
}

/** The failures from before the session that a stop was last refused for, and how far the work had come by then. */
interface OldFailures {
  prompt: string;
  progress: string;
  keys: string[];
}

export const isDue = ({ actor, ledger }: Work, gate: Gate, first: boolean): boolean =>
  ledger.owed.includes(gate.name) || (gate.when === "always" && first && !actor.branch);

/**
 * Decides whether to send the agent back. Each concern is raised only once. So is what was broken before it started,
 * unless it answers with more changes: then it has taken the failure on, and is held to it like any other.
 */
export async function decideRefusal(
  actor: Actor,
  { failed, concerns }: { failed: FailedCheck[]; concerns: StandingConcern[] },
  { occasion, prompt, progress }: { occasion: RefusalKind; prompt: string; progress: string },
): Promise<Pick<Judgement, "objections" | "spent">> {
  const state = stateFor(actor);
  const raised = new Set(await state.get<string[]>("raised"));
  const keyOf = ({ gate, subject }: FailedCheck): string => `old ${gate.name} ${subject.project.root}`;
  const told = occasion === "stop" ? await state.get<OldFailures>("told of old failures") : undefined;
  const takenOn = told?.prompt === prompt && told.progress !== progress ? told.keys : [];
  const failures = failed.filter((one) => !one.old || !raised.has(keyOf(one)) || takenOn.includes(keyOf(one)));
  const fresh = concerns.filter(({ key }) => !raised.has(key));
  if (!failures.length && !fresh.length) {
    if (told) await state.set("told of old failures", undefined);
    await closeBudget(actor, occasion, prompt, !failed.length);
    return {};
  }
  const outside = failures.filter(({ gate }) => gate.when === "always").map((one) => one.failures);
  const spent = await spendRefusal(actor, occasion, prompt, [progress, ...outside].join());
  if (!spent.granted) return { spent };
  const keys = failures.filter(({ old }) => old).map(keyOf);
  if (keys.length && occasion === "stop")
    await state.set("told of old failures", { prompt, progress, keys } satisfies OldFailures);
  await state.set("raised", [...new Set([...raised, ...keys, ...fresh.map(({ key }) => key)])]);
  return { spent, objections: { failed: failures, concerns: fresh, spent } };
}

/** Runs the gates that are due in each worktree and on each branch, and saves the ledgers. */
export async function judge(works: Works, gates: Gate[], occasion: RefusalKind, prompt: string): Promise<Judgement> {
  const [{ actor }] = works;
  const earlier = await loadResults(actor);
  const checked: Checked[] = [];
  const failed: FailedCheck[] = [];
  const fresh: GateResult[] = [];
  // One after another: the same check in two worktrees would fight over its ports.
  for (const [index, work] of works.entries()) {
    const mended = await mendedGates(work, gates, earlier);
    const due = gates.filter((gate) => isDue(work, gate, index === 0) || mended.includes(gate));
    const part = await examine(work, due, earlier);
    checked.push(...part.checked);
    failed.push(...part.failed);
    fresh.push(...part.results);
  }
  const results = await updateResults(actor, withResults(fresh));
  const concerns = await openConcerns(
    actor,
    results.filter((result) => works.some((work) => isAt(result, work.actor))),
  );
  const progress = works.map(({ ledger }) => ledger.revision).join();
  const decided = await decideRefusal(actor, { failed, concerns }, { occasion, prompt, progress });

  // Once a turn has ended as not verified, a mere question runs no check. Nor need an old failure be seen again.
  const over = !decided.objections && occasion === "stop";
  for (const work of works) {
    const old = failed.filter((one) => one.old && one.subject === work.actor && occasion === "stop");
    work.ledger.owed = over ? [] : work.ledger.owed.filter((name) => !old.some(({ gate }) => gate.name === name));
    await saveWork(work);
  }
  return { checked, failed, ...decided };
}
