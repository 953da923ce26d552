import { closeBudget, type RefusalCount, type RefusalKind, spendRefusal } from "./budget.ts";
import { type Ledger, saveLedger, settled, stateFor, updateChangedFiles } from "./changes/ledger.ts";
import { type Checked, cachedPass, checkGate } from "./checks/check.ts";
import { compareWithStart, type FailedCheck } from "./checks/earlier-failures.ts";
import type { Gate } from "./config.ts";
import type { Actor } from "./gates.ts";
import type { Objections } from "./messages.ts";
import { type GateResult, loadResults, updateResults, withResults } from "./results.ts";
import { concernsIn, recordTestsAtFirstFailure } from "./weakening/cheats.ts";

/** One worktree of an actor, with its ledger brought up to date. */
export interface Work {
  actor: Actor;
  ledger: Ledger;
}

export interface Judgement {
  checked: Checked[];
  failed: FailedCheck[];
  /** All that weakens the checks now, raised or not. */
  concerns: string[];
  /** Set if the agent is to be sent back. */
  objections?: Objections;
  /** Set if there was cause to send it back. */
  spent?: RefusalCount;
}

export const isDue = ({ ledger }: Work, gate: Gate, first: boolean): boolean =>
  ledger.owed.includes(gate.name) || (gate.when === "always" && first);

export const resultOf = ({ gate, receipt, status, summary }: Checked): GateResult => ({
  root: receipt.project,
  gate: gate.name,
  status,
  summary,
  log: receipt.log,
});

async function checkWork(work: Work, gates: Gate[], first: boolean, earlier: GateResult[]): Promise<Checked[]> {
  const { actor, ledger } = work;
  const failedEarlier = ({ name }: Gate): boolean =>
    earlier.some(({ root, gate, status }) => root === actor.project.root && gate === name && status !== "pass");
  const results = await Promise.all(
    gates.map((gate) => {
      if (isDue(work, gate, first)) return checkGate(actor, gate, ledger.tree);
      // Someone else may have mended it since, and run the check.
      return failedEarlier(gate) ? cachedPass(actor, gate, ledger.tree) : undefined;
    }),
  );
  const checked = results.filter((result) => result !== undefined);
  const passed = checked.filter(({ status }) => status === "pass").map(({ gate }) => gate.name);
  work.ledger = { ...ledger, owed: ledger.owed.filter((name) => !passed.includes(name)) };
  if (checked.some(({ receipt }) => receipt.treeAfter !== receipt.tree)) {
    // What a check itself writes is nobody's change.
    const after = await updateChangedFiles(actor, settled(work.ledger), "a call");
    work.ledger = { ...after, settledAt: ledger.settledAt, settledTo: ledger.settledTo, shared: ledger.shared };
  }
  return checked;
}

/** Decides whether to send the agent back. What was broken before it started, and each concern, is raised only once. */
export async function decideRefusal(
  actor: Actor,
  { failed, concerns }: { failed: FailedCheck[]; concerns: { key: string; text: string }[] },
  { occasion, prompt, progress }: { occasion: RefusalKind; prompt: string; progress: string },
): Promise<Pick<Judgement, "objections" | "spent">> {
  const state = stateFor(actor);
  const raised = new Set(await state.get<string[]>("raised"));
  const keyOf = ({ gate, receipt }: FailedCheck): string => `old ${gate.name} ${receipt.project}`;
  const failures = failed.filter((one) => !one.old || !raised.has(keyOf(one)));
  const fresh = concerns.filter(({ key }) => !raised.has(key));
  if (!failures.length && !fresh.length) {
    await closeBudget(actor, occasion, prompt, !failed.length);
    return {};
  }
  const outside = failures.filter(({ gate }) => gate.when === "always").map(({ receipt }) => receipt.failures);
  const spent = await spendRefusal(actor, occasion, prompt, [progress, ...outside].join());
  if (!spent.granted) return { spent };
  await state.set("raised", [
    ...raised,
    ...failures.filter(({ old }) => old).map(keyOf),
    ...fresh.map(({ key }) => key),
  ]);
  return { spent, objections: { failed: failures, concerns: fresh.map(({ text }) => text), spent } };
}

/** Runs the gates that are due in each worktree, side by side, and saves the ledgers. The first is the actor's own. */
export async function judge(
  works: [Work, ...Work[]],
  gates: Gate[],
  occasion: RefusalKind,
  prompt: string,
): Promise<Judgement> {
  const [{ actor }] = works;
  const earlier = await loadResults(actor);
  const parts = await Promise.all(
    works.map(async (work, index) => {
      const checked = await checkWork(work, gates, index === 0, earlier);
      const bad = checked.filter(({ status }) => status !== "pass");
      const failed = await Promise.all(bad.map((one) => compareWithStart(work.actor, one, work.ledger.start)));
      const concerns = await concernsIn(work.actor, work.ledger);
      if (failed.length && occasion === "stop") await recordTestsAtFirstFailure(work.actor, work.ledger);
      return { checked, failed, concerns };
    }),
  );
  const checked = parts.flatMap((part) => part.checked);
  const failed = parts.flatMap((part) => part.failed);
  const concerns = parts.flatMap((part) => part.concerns);
  const progress = works.map(({ ledger }) => ledger.revision).join();
  const decided = await decideRefusal(actor, { failed, concerns }, { occasion, prompt, progress });

  await updateResults(actor, withResults(checked.map(resultOf)));
  // Once a turn has ended as not verified, a mere question runs no check.
  const over = !decided.objections && occasion === "stop";
  for (const work of works) {
    if (over) work.ledger.owed = [];
    await saveLedger(work.actor, work.ledger);
  }
  return { checked, failed, concerns: concerns.map(({ text }) => text), ...decided };
}
