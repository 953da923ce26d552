import { closeBudget, type Occasion, type Spent, spend } from "./budget.ts";
import { account, type Ledger, saveLedger, stateFor } from "./changes/ledger.ts";
import { type Checked, checkGate, remembered } from "./checks/check.ts";
import { type Failed, weigh } from "./checks/fairness.ts";
import type { Gate } from "./config.ts";
import type { Actor } from "./gates.ts";
import type { Objections } from "./messages.ts";
import { loadResults, type Result, updateResults, withResults } from "./standing.ts";
import { concernsIn, witness } from "./weakening/cheats.ts";

/** One worktree of an actor, with its ledger brought up to date. */
export interface Work {
  actor: Actor;
  ledger: Ledger;
}

export interface Judgement {
  checked: Checked[];
  failed: Failed[];
  /** All that weakens the checks now, raised or not. */
  concerns: string[];
  /** Set if the agent is to be sent back. */
  objections?: Objections;
  /** Set if there was cause to send it back. */
  spent?: Spent;
}

export const isDue = ({ ledger }: Work, gate: Gate, first: boolean): boolean =>
  ledger.owed.includes(gate.name) || (gate.when === "always" && first);

export const resultOf = ({ gate, receipt, status, summary }: Checked): Result => ({
  root: receipt.project,
  gate: gate.name,
  status,
  summary,
  log: receipt.log,
});

async function checkWork(work: Work, gates: Gate[], first: boolean, earlier: Result[]): Promise<Checked[]> {
  const { actor, ledger } = work;
  const failedEarlier = ({ name }: Gate): boolean =>
    earlier.some(({ root, gate, status }) => root === actor.project.root && gate === name && status !== "pass");
  const results = await Promise.all(
    gates.map((gate) => {
      if (isDue(work, gate, first)) return checkGate(actor, gate, ledger.tree);
      // Someone else may have mended it since, and run the check.
      return failedEarlier(gate) ? remembered(actor, gate, ledger.tree) : undefined;
    }),
  );
  const checked = results.filter((result) => result !== undefined);
  const passed = checked.filter(({ status }) => status === "pass").map(({ gate }) => gate.name);
  work.ledger = { ...ledger, owed: ledger.owed.filter((name) => !passed.includes(name)) };
  if (checked.some(({ receipt }) => receipt.treeAfter !== receipt.tree)) {
    // What a check itself writes is nobody's change.
    const after = await account(actor, { ...work.ledger, settledAt: ledger.readAt }, "a call");
    work.ledger = { ...after, settledAt: ledger.settledAt, shared: ledger.shared };
  }
  return checked;
}

/** Decides whether to send the agent back. What was broken before it started, and each concern, is raised only once. */
export async function object(
  actor: Actor,
  { failed, concerns }: { failed: Failed[]; concerns: { key: string; text: string }[] },
  { occasion, prompt, progress }: { occasion: Occasion; prompt: string; progress: string },
): Promise<Pick<Judgement, "objections" | "spent">> {
  const state = stateFor(actor);
  const raised = new Set(await state.get<string[]>("raised"));
  const keyOf = ({ gate, receipt }: Failed): string => `old ${gate.name} ${receipt.project}`;
  const failures = failed.filter((one) => !one.old || !raised.has(keyOf(one)));
  const fresh = concerns.filter(({ key }) => !raised.has(key));
  if (!failures.length && !fresh.length) {
    await closeBudget(actor, occasion, prompt, !failed.length);
    return {};
  }
  const outside = failures.filter(({ gate }) => gate.when === "always").map(({ receipt }) => receipt.failures);
  const spent = await spend(actor, occasion, prompt, [progress, ...outside].join());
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
  occasion: Occasion,
  prompt: string,
): Promise<Judgement> {
  const [{ actor }] = works;
  const earlier = await loadResults(actor);
  const parts = await Promise.all(
    works.map(async (work, index) => {
      const checked = await checkWork(work, gates, index === 0, earlier);
      const bad = checked.filter(({ status }) => status !== "pass");
      const failed = await Promise.all(bad.map((one) => weigh(work.actor, one, work.ledger.start)));
      const concerns = await concernsIn(work.actor, work.ledger);
      if (failed.length && occasion === "stop") await witness(work.actor, work.ledger);
      return { checked, failed, concerns };
    }),
  );
  const checked = parts.flatMap((part) => part.checked);
  const failed = parts.flatMap((part) => part.failed);
  const concerns = parts.flatMap((part) => part.concerns);
  const progress = works.map(({ ledger }) => ledger.revision).join();
  const decided = await object(actor, { failed, concerns }, { occasion, prompt, progress });

  await updateResults(actor, withResults(checked.map(resultOf)));
  // Once a turn has ended as not verified, a mere question runs no check.
  const over = !decided.objections && occasion === "stop";
  for (const work of works) {
    if (over) work.ledger.owed = [];
    await saveLedger(work.actor, work.ledger);
  }
  return { checked, failed, concerns: concerns.map(({ text }) => text), ...decided };
}
