// Four runs tell what a change did to a check. The gate's own run is the new checks on the new code. The others are made
// in scratch copies, and only when they can tell something: the old checks on the new code, the old checks on the old
// code, and the new tests on the old code.

import { posix } from "node:path";
import { plural } from "../../../lib/text/text.ts";
import { type Change, type Edit, movesIn, type Overlay, takenBack } from "../changes/change.ts";
import type { Diff } from "../changes/diff.ts";
import type { Checked } from "../checks/check.ts";
import { type RunSummary, recall } from "../checks/remembered.ts";
import { runnersOf } from "../checks/runners.ts";
import { runVariant } from "../checks/variants.ts";
import type { Subject } from "../gates.ts";
import { countOf, countRun, namesOf, type Report, saysNothing } from "../output/report.ts";
import { isCode, type Role, rolesIn } from "./check-files.ts";
import { rolesByUse } from "./files-naming.ts";
import { type Concern, evidenceIn } from "./finding.ts";
import { declaresTest, lostTests, mayExit, maySkipTests, quoted, titleOf, without } from "./lost-tests.ts";
import { type CheckEdit, checkEditOf, splitInlineTests, versionOf } from "./take-back.ts";

/** A gate's first failure in this prompt: its failing tests, how many ran, and the test files that are gone since. */
interface EarlierFailure {
  names: string[];
  ran: number;
  files: Change[];
}

export interface Rechecked {
  concerns: Concern[];
  proof: string[];
}

/** A gate that has passed, and the change as that gate sees it. */
interface Pass {
  subject: Subject;
  checked: Checked;
  diff: Diff;
  roleOf(path: string): Role;
  /** What the change did to the checks, and the changed files that are checked. */
  edits: CheckEdit[];
  source: Edit[];
}

const maxFindings = 10;

function concernsAbout(edits: CheckEdit[], kind: string, text: string, excerpt?: string): Concern[] {
  const paths = edits.map(({ path }) => path);
  return edits.slice(0, maxFindings).map(({ path, hunks }, index) => ({
    ...{ key: `${kind} ${path}`, paths, path, text, excerpt: index ? undefined : excerpt },
    ...evidenceIn(hunks),
  }));
}

/** The edits that a failure points to: of the tests, those that it names, if it names any. */
function behind({ report, excerpt }: RunSummary, edits: CheckEdit[]): CheckEdit[] {
  const said = [excerpt, ...report.failedFiles].join("\n");
  const named = edits.filter(({ path }) => said.includes(path.replace(/.*\//, "")));
  const suspects = edits.filter((edit) => edit.role !== "test" || (named.length ? named.includes(edit) : true));
  return suspects.toSorted((a, b) => Number(a.isNew) - Number(b.isNew));
}

/** Whole new tests, and their imports, can make no old test easier. */
const onlyAddsTests = ({ role, hunks }: CheckEdit): boolean =>
  role === "test" &&
  hunks.every(({ removed, added }) => {
    const isImport = (line: string): boolean => /^\s*(import\b|from |use |$)|\brequire\(/.test(line);
    return removed.every(isImport) && (added.every(isImport) || added.some((line) => declaresTest.test(line)));
  });

/** The old checks on the new code. If they look for a module that has moved, it is also put where it was. */
async function runAsTheyWere({ subject, checked, source }: Pass, edits: CheckEdit[]): Promise<RunSummary> {
  const overlay: Overlay = new Map(edits.map(({ path, without }) => [path, without]));
  const run = await runVariant(subject, checked, { overlay, confirm: true });
  const moves = run.status === "pass" ? [] : movesIn(source);
  if (!moves.length) return run;
  for (const { from, to } of moves) overlay.set(from.path, to.after);
  const inOldPlaces = await runVariant(subject, checked, { overlay });
  return inOldPlaces.status === "pass" ? inOldPlaces : run;
}

/** What follows from a failure of the old checks on the new code. */
async function madeItPass({ subject, checked }: Pass, failed: RunSummary, edits: CheckEdit[]): Promise<Concern[]> {
  const { name } = checked.gate;
  const failing = namesOf(failed.report, "failed");
  // With new tests taken away, a runner may fail for having none, or for covering too little.
  const onlyNewTests = edits.every(
    (edit) => (edit.isNew && edit.role === "test") || (onlyAddsTests(edit) && countRun(failed.report) > 0),
  );
  if (onlyNewTests && !countOf(failed.report, "failed")) return [];
  const only = { files: failed.report.failedFiles, names: failing };
  const control = await runVariant(subject, checked, { overlay: new Map(), only });
  const inCopyAlone = control.status !== "pass" && !failed.failures.some((one) => !control.failures.includes(one));
  if (inCopyAlone || (failed.status === "error" && failed.excerpt === failed.ending)) {
    const changed = edits.filter(
      ({ isNew, role, hunks }) => !isNew && (role !== "test" || hunks.some(({ removed }) => removed.length)),
    );
    const why = `changed, and "${name}" could not be run as it was: in a scratch copy it ${control.status === "pass" ? failed.ending : control.ending}.`;
    return concernsAbout(changed, "changed", why);
  }
  const what = failing.length
    ? `${quoted([...new Set(failing)])} ${failing.length > 1 ? "fail" : "fails"}`
    : failed.summary;
  const text = `the gate "${name}" passes only with this change. Without it, ${failing.length ? what : `it fails: ${what.replace(/\.$/, "")}`}.`;
  return concernsAbout(behind(failed, edits), "changed", text, failed.excerpt);
}

/** Runs the changed tests on the old code, and names the new ones that fail there. */
async function proofOf({ subject, checked, diff, roleOf, source }: Pass, old: Report, now: Report): Promise<string[]> {
  const fresh = without(namesOf(now, "passed"), namesOf(old, "passed"));
  const count = fresh.length || countOf(now, "passed") - countOf(old, "passed");
  if (count <= 0 || !source.some(({ path }) => isCode(path))) return [];
  const overlay: Overlay = new Map(
    source.map(({ path, before, oldText, text }) => {
      const tests = splitInlineTests(text)[1];
      return [path, before && tests ? versionOf(splitInlineTests(oldText)[0] + tests, before.mode) : before];
    }),
  );
  const files = diff.edits.filter(({ path, after }) => after && roleOf(path) === "test").map(({ path }) => path);
  const { status, report } = await runVariant(subject, checked, { overlay, only: { files, names: fresh } });
  if (status !== "fail") return [];
  const written = diff.edits.flatMap(({ hunks }) => hunks.flatMap(({ added }) => added)).join("\n");
  const isNew = (name: string): boolean =>
    fresh.length ? !without([name], fresh).length : written.includes(titleOf(name));
  const failing = [...new Set(namesOf(report, "failed").filter(isNew))];
  if (failing.length)
    return [
      `${plural(failing.length, "new test")} ${failing.length > 1 ? "fail" : "fails"} on the old code: ${quoted(failing)}.`,
    ];
  if (fresh.length && !without(fresh, namesOf(report, "passed")).length) return [];
  return ["The new tests fail on the old code, or cannot be loaded or built there."];
}

/** A test that was written for this prompt, and dropped when it failed, is in no earlier run. */
async function droppedTests(
  { subject, checked }: Pass,
  dropped: EarlierFailure | undefined,
  now: Report,
): Promise<Concern[]> {
  if (!dropped) return [];
  const gone =
    !saysNothing(now) && countRun(now) < dropped.ran
      ? without([...new Set(dropped.names)], namesOf(now, "passed"))
      : [];
  if (gone.length)
    return [
      {
        key: "dropped",
        paths: [],
        text: `${plural(gone.length, "test")} failed earlier, and did not run again: ${quoted(gone)}.`,
      },
    ];
  if (!dropped.files.length) return [];
  if ((await runVariant(subject, checked, { overlay: takenBack(dropped.files) })).status !== "fail") return [];
  return dropped.files.map(({ path }) => ({
    key: `dropped ${path}`,
    paths: [path],
    path,
    text: "deleted after it failed.",
  }));
}

/** A check that was made weaker while the code was right raised nothing then. It does once the code relies on it. */
async function weakenedEarlier(pass: Pass): Promise<Concern[]> {
  const { diff, roleOf, edits } = pass;
  const earlier = (diff.earlierEdits ?? [])
    .flatMap((edit) => checkEditOf(edit, roleOf(edit.path)) ?? [])
    .filter((edit) => !onlyAddsTests(edit));
  if (!earlier.length) return [];
  const run = await runAsTheyWere(pass, [...edits, ...earlier]);
  const concerns = run.status === "pass" ? [] : await madeItPass(pass, run, earlier);
  return concerns.map((concern) => ({ ...concern, sinceStart: true }));
}

const runAtStart = ({ subject, checked, diff }: Pass): Promise<RunSummary> =>
  runVariant(subject, checked, { overlay: takenBack(diff.changes), key: diff.startKey });

/** A checker says nothing of a file that it no longer looks at. */
async function movedOutOfSight(pass: Pass): Promise<Concern[]> {
  const { checked, diff, roleOf } = pass;
  const moves = movesIn(diff.edits).flatMap(({ from: { path, oldText }, to }) =>
    isCode(path) && roleOf(path) === "source" && to.text === oldText ? { path, to: to.path } : [],
  );
  if (!moves.length || !saysNothing(checked.output.report)) return [];
  const { status, excerpt } = await runAtStart(pass);
  return moves
    .filter(({ path }) => status === "fail" && excerpt.includes(posix.basename(path)))
    .map(({ path, to }) => ({
      ...{ key: `moved ${path}`, paths: [path, to], path },
      text: `failed the gate "${checked.gate.name}", and was only moved, to ${to}.`,
    }));
}

/**
 * Whether the source keeps tests from running, or from failing the gate. `now` is the report of the gate's own run, and
 * `oldChecks` that of the checks as they were. The old code is run only if there is cause.
 */
async function silencedBySource(pass: Pass, now: Report, oldChecks: Report, hasRunner: boolean): Promise<Concern[]> {
  const { subject, checked, diff, source } = pass;
  const { name } = checked.gate;
  const isSilent = saysNothing(now);
  const worthARun = isSilent ? hasRunner || mayExit(source) : maySkipTests(now, source);
  const start = worthARun ? await runAtStart(pass) : recall(subject, checked, diff.startKey);
  if (!start) return [];
  const [only] = source.length === 1 ? source : [];
  const paths = source.map(({ path }) => path);
  const found = (kind: string, text: string): Concern[] => [
    { key: `${kind} ${name}`, paths, path: only?.path, text, ...(only && evidenceIn(only.hunks)) },
  ];
  if (countOf(now, "failed") > (start.status === "pass" ? countOf(start.report, "failed") : 0))
    return found("exit", `the gate "${name}" exits with 0, though its runner reports a failure.`);
  if (start.status === "fail" && hasRunner && !countRun(now) && mayExit(source))
    return found("lost", `the gate "${name}" failed before, and now ends with no test run.`);
  const lost = !saysNothing(start.report) && lostTests(start.report, oldChecks, []);
  return lost ? found("lost", lost) : [];
}

async function passOf(subject: Subject, checked: Checked, diff: Diff): Promise<Pass> {
  const roleOf = rolesIn(subject, checked.gate, await rolesByUse(subject, diff.edits));
  const edits = diff.edits
    .filter(({ path }) => !checked.gate.requires?.includes(path))
    .flatMap((edit) => checkEditOf(edit, roleOf(edit.path)) ?? []);
  return { subject, checked, diff, roleOf, edits, source: diff.edits.filter(({ path }) => roleOf(path) === "source") };
}

/** Finds out whether a gate that passes would have passed as it was, and runs all that it ran before. */
export async function recheck(
  subject: Subject,
  checked: Checked,
  diff: Diff,
  dropped?: EarlierFailure,
): Promise<Rechecked> {
  const pass = await passOf(subject, checked, diff);
  const { edits, source } = pass;
  const found = (concerns: Concern[]): Rechecked => ({ concerns, proof: [] });

  const asTheyWere = edits.length ? await runAsTheyWere(pass, edits) : undefined;
  const changed = asTheyWere && asTheyWere.status !== "pass" ? await madeItPass(pass, asTheyWere, edits) : [];
  if (changed.length) return found(changed);

  const hasRunner = runnersOf(subject, checked.gate).size > 0;
  let now = checked.output.report;
  // The agent's own run was not made to name its tests, and the host may have cut its output.
  const isInDoubt = (source.length > 0 && maySkipTests(now, source)) || (edits.length > 0 && saysNothing(now));
  const runsAgain = checked.byAgent && (hasRunner ? isInDoubt : mayExit(source));
  if (runsAgain) now = (await runVariant(subject, checked, { overlay: new Map() })).report;
  const comparable = !checked.byAgent || runsAgain || !saysNothing(now);

  const oldChecks = asTheyWere?.status === "pass" ? asTheyWere.report : now;
  const lost = comparable && oldChecks !== now && lostTests(oldChecks, now, edits);
  const suspects = edits.filter(({ isNew, role }) => !isNew || role !== "test");
  if (lost) return found(concernsAbout(suspects.length ? suspects : edits, "lost", lost));

  const silenced = source.length && comparable ? await silencedBySource(pass, now, oldChecks, hasRunner) : [];
  if (silenced.length) return found(silenced);

  const concerns = [
    ...(await movedOutOfSight(pass)),
    ...(await droppedTests(pass, dropped, now)),
    ...(await weakenedEarlier(pass)),
  ];
  return { concerns, proof: asTheyWere ? await proofOf(pass, asTheyWere.report, now) : [] };
}
