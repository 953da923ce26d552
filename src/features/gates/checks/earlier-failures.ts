import { openTables } from "../../../store/tables.ts";
import { takenBack } from "../changes/change.ts";
import { changesOf, keyWithout, removedPackages, type Work } from "../changes/ledger.ts";
import { receiptTables } from "../table.ts";
import { type Checked, cachedPass } from "./check.ts";
import type { Plan } from "./plan.ts";
import { type RunSummary, recall } from "./remembered.ts";
import { runVariant } from "./variants.ts";

export interface FailedCheck extends Checked {
  /** What also fails without the actor's changes. */
  known: Set<string>;
  /** Nothing else fails now. */
  old: boolean;
}

/** The outside world cannot be put back, so only a run from before the session can speak for it. */
async function onRecord({ actor: { dirs, project }, ledger }: Work, { signature }: Plan): Promise<string[]> {
  const earlier = await (await openTables(dirs, receiptTables))
    .selectFrom("receipts")
    .select("failures")
    .where("project", "in", [project.root, project.key])
    .where((row) => row.and({ signature, machine: "" }))
    .where("at", "<", ledger.startedAt)
    .orderBy("at", "desc")
    .limit(1)
    .executeTakeFirst();
  return earlier?.failures.split(" ") ?? [];
}

/**
 * What fails without the actor's changes. That is found in a copy, the first time that it is needed. Changes that a pull
 * or the person made stay in the copy, so their failures are not the actor's either. Call it in the check's turn.
 */
export async function failuresAtStart(
  work: Work,
  plan: Plan,
  { status, ending }: RunSummary,
  mayRun = true,
): Promise<Set<string>> {
  const { actor, ledger } = work;
  const { gate } = plan;
  if (gate.when === "always") return new Set(await onRecord(work, plan));
  // A file that is asked for, and a review, are about this work alone.
  if (!gate.run || ending.startsWith("needs ") || removedPackages(work)) return new Set();
  const changes = await changesOf(work);
  const key = await keyWithout(actor, changes, ledger.start);
  if (cachedPass(actor, plan, key)) return new Set();
  const blind = !changes.length && (!ledger.start || ledger.assumed);
  const worthARun = mayRun && status !== "timeout" && gate.recheck !== false && !blind;
  const run = worthARun
    ? await runVariant(actor, plan, { overlay: takenBack(changes), key })
    : recall(actor, plan, key);
  return new Set(run?.failures);
}

export const isAmong = ({ failures }: RunSummary, known: Set<string>): boolean =>
  failures.every((one) => known.has(one));
