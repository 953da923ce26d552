import { shortHash } from "../../lib/hash.ts";
import type { Change } from "./changes/change.ts";
import { contentKey, markNow } from "./changes/content.ts";
import { diffOf, testsDroppedSince } from "./changes/diff.ts";
import { callsOf } from "./changes/journal.ts";
import { noteRewritten, type Work } from "./changes/ledger.ts";
import { bearingChanges } from "./changes/prose.ts";
import { type Checked, type CheckOptions, cachedPass, checkAll, inTurn } from "./checks/check.ts";
import { type FailedCheck, failuresAtStart, isAmong } from "./checks/earlier-failures.ts";
import { planFor, wholePlan } from "./checks/plan.ts";
import type { Gate } from "./config.ts";
import { isRechecked } from "./gates.ts";
import { countRun, namesOf } from "./output/report.ts";
import { type GateResult, isAt, placeOf, type StandingConcern } from "./results.ts";
import { type Concern, masked } from "./weakening/finding.ts";
import { readDiff } from "./weakening/read-diff.ts";
import { recheck } from "./weakening/recheck.ts";

export interface Examined {
  checked: Checked[];
  failed: FailedCheck[];
  results: GateResult[];
}

/** Makes concerns fit to keep. Their keys then differ from those of other worktrees and branches. */
export function asStanding(
  { actor }: Work,
  concerns: Concern[],
  changes: Change[],
  since?: number,
): Promise<StandingConcern[]> {
  const ids = new Map(changes.map(({ path, after }) => [path, after?.id]));
  return Promise.all(
    concerns.map(async (concern) => {
      const key = `${actor.project.root} ${concern.key}`;
      const stamp = shortHash(JSON.stringify([key, concern.paths.map((path) => ids.get(path))]));
      const text = actor.branch ? `${concern.text} (On branch ${actor.branch.name}.)` : concern.text;
      return {
        ...(await masked({ ...concern, text })),
        key,
        stamp,
        since: concern.sinceStart ? 0 : since,
        paths: concern.paths.slice(0, 200),
      };
    }),
  );
}

const patchedPackages = ({ actor, ledger }: Work): Concern[] =>
  [
    ...new Set(
      callsOf(actor)
        .slice(ledger.baseCalls)
        .flatMap(({ patches = [] }) => patches),
    ),
  ].map((path) => ({
    ...{ key: `patched ${path}`, paths: [], path },
    text: "an installed package was edited. The next install takes that back.",
  }));

const resultOf = ({ subject, gate, receipt, status, summary }: Checked): GateResult => ({
  ...{ ...placeOf(subject), gate: gate.name, status, summary },
  log: receipt?.log,
});

/** Runs `due` on one worktree or branch, and finds out what each failure and each pass is worth. It updates the ledger. */
export async function examine(
  work: Work,
  due: Gate[],
  earlier: GateResult[],
  { onTurn }: Pick<CheckOptions, "onTurn"> = {},
): Promise<Examined> {
  const { actor, ledger } = work;
  if (!due.length && (ledger.examined ?? 0) === ledger.revision) return { checked: [], failed: [], results: [] };
  const here = earlier.filter((result) => isAt(result, actor));
  const standing = here.flatMap(({ concerns = [] }) => concerns);
  let diff = await diffOf(work, standing);
  const plans = await Promise.all(
    due.map(async (gate) => planFor(actor, gate, await bearingChanges(actor, gate, diff.changes))),
  );
  const isOld: CheckOptions["isOld"] = async (plan, run) => isAmong(run, await failuresAtStart(work, plan, run, false));
  const [checked, shortcuts] = await Promise.all([
    checkAll(actor, plans, { onTurn, isOld }),
    readDiff(actor, diff.edits),
  ]);
  if (checked.length && (await noteRewritten(work))) diff = await diffOf(work, standing);
  const mark = actor.branch ? undefined : await markNow(actor);

  const withConcerns = async (result: GateResult, found: Concern[]): Promise<GateResult> => {
    const before = here.find(({ gate, from }) => gate === result.gate && from === result.from)?.concerns ?? [];
    return {
      ...result,
      concerns: [...before.filter(diff.isSettled), ...(await asStanding(work, found, diff.changes, diff.since))],
    };
  };
  const failed: FailedCheck[] = [];
  const weigh = async (one: Checked): Promise<GateResult> => {
    const { gate, report } = one;
    if (one.status !== "pass") {
      const known = await failuresAtStart(work, one, one);
      failed.push({ ...one, known, old: isAmong(one, known) });
      const first = { moment: mark?.moment, names: namesOf(report, "failed").slice(0, 50), ran: countRun(report) };
      ledger.failed = { [gate.name]: first, ...ledger.failed };
      return resultOf(one);
    }
    ledger.owed = ledger.owed.filter((name) => name !== gate.name);
    if (!isRechecked(gate)) return withConcerns(resultOf(one), []);
    const failure = ledger.failed?.[gate.name];
    const dropped = failure && { ...failure, files: await testsDroppedSince(work, failure.moment, diff) };
    const { concerns, proof } = await recheck(actor, one, diff, dropped);
    return withConcerns({ ...resultOf(one), proof }, concerns);
  };
  const results = await Promise.all(checked.map((one) => inTurn(actor, one.gate, () => weigh(one))));
  const inDiff = [...shortcuts, ...(actor.branch ? [] : patchedPackages(work))];
  results.push(await withConcerns({ ...placeOf(actor), gate: "", from: "diff", status: "pass", summary: "" }, inDiff));
  ledger.examined = ledger.revision;
  // What else a check writes is nobody's change.
  if (checked.length && !actor.branch) {
    ledger.read = mark;
    if (ledger.commit !== undefined && ledger.read) ledger.stamp = ledger.read.key;
  }
  return { checked, failed, results };
}

/** Gates that failed earlier and are not due, but that someone else has since mended and run. */
export async function mendedGates({ actor }: Work, gates: Gate[], earlier: GateResult[]): Promise<Gate[]> {
  const failing = gates.filter(({ name }) =>
    earlier.some((one) => isAt(one, actor) && one.gate === name && one.status !== "pass"),
  );
  const key = failing.length ? await contentKey(actor) : undefined;
  return failing.filter((gate) => cachedPass(actor, wholePlan(gate), key));
}
