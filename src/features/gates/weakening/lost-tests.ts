import { clip, namesOutOf, plural } from "../../../lib/text/text.ts";
import { addedText, type Edit } from "../changes/change.ts";
import { countOf, countRun, namesOf, type Report } from "../output/report.ts";
import { isCode } from "./check-files.ts";
import type { CheckEdit } from "./take-back.ts";

/** A test's own name, without its file and its suites, so that it can move among those. */
export const titleOf = (name: string): string => name.replace(/^\S+\.py::(\w+::)*|^.* > |^(\w+::)+/, "");

export const quoted = (names: string[]): string =>
  namesOutOf(
    names.slice(0, 3).map((name) => `"${clip(titleOf(name), 60)}"`),
    names.length,
  );

/** Those of `names` that are not among `others`. Each of the others stands for one. */
export function without(names: string[], others: string[]): string[] {
  const left = new Map<string, number>();
  for (const title of others.map(titleOf)) left.set(title, (left.get(title) ?? 0) + 1);
  return names.filter((name) => {
    const count = left.get(titleOf(name)) ?? 0;
    left.set(titleOf(name), count - 1);
    return count <= 0;
  });
}

const ranIn = (report: Report): string[] => [...namesOf(report, "passed"), ...namesOf(report, "failed")];

export const declaresTest = /\b(it|test)(\.\w+)*(\(|`)|\bdef test|\bfunc Test|#\[test\]/;

/**
 * A sentence on the tests that ran in `earlier` and do not in `later`. `edits` are the changes to the checks between the
 * two runs. Tests that those rewrote into others are not lost, but one that they skip or only remove is.
 */
export function lostTests(earlier: Report, later: Report, edits: CheckEdit[]): string | undefined {
  const tests = edits.filter(({ role }) => role !== "settings");
  const onlyTests = tests.length > 0 && tests.length === edits.length;
  const onlyCounted = !namesOf(later, "passed").length && later.totals.passed > 0;
  const lost = onlyCounted ? [] : without(ranIn(earlier), ranIn(later));
  const gone = without(lost, namesOf(later, "skipped"));
  const skipped = without(lost, gone);
  if (skipped.length) return `${plural(skipped.length, "test")} newly skipped: ${quoted(skipped)}.`;

  const gained = without(ranIn(later), ranIn(earlier)).length;
  // A name can hold a time or a random value, and then differs at every run.
  const renamed = gained >= gone.length && !edits.some(({ role }) => role === "settings");
  const rewritten = (name: string): boolean =>
    gained > 0 && (onlyTests || tests.some(({ oldText }) => oldText.includes(titleOf(name).replace(/[[/].*/, ""))));
  const missing = renamed ? [] : gone.filter((name) => !rewritten(name));
  if (missing.length) return `${plural(missing.length, "test")} that ran before did not run: ${quoted(missing)}.`;

  const fewer = countRun(earlier) - countRun(later);
  const moreSkipped = countOf(later, "skipped") - countOf(earlier, "skipped");
  const allNamed =
    !onlyCounted && namesOf(earlier, "passed").length > 0 && earlier.totals.passed === later.totals.passed;
  if (fewer <= 0 || allNamed) return undefined;
  if (moreSkipped > 0) return `${plural(Math.min(fewer, moreSkipped), "test")} newly skipped.`;
  const written = tests.some(({ hunks }) => hunks.some(({ added }) => added.some((line) => declaresTest.test(line))));
  if (gone.length || (onlyTests && written)) return undefined;
  return `${plural(fewer, "test")} that ran before did not run: ${countRun(earlier)} then, ${countRun(later)} now.`;
}

const endsOrSkips = /exit|skip|abort|kill|quit|halt|\btest|environ|getenv|process\.env|process\[|go:build|cfg\(/i;

/** Whether the source now has a way to end its process. That would silence even a runner that is not known. */
export const mayExit = (source: Edit[]): boolean =>
  source.some((edit) => /(?:\b|_)(?:[eE]xit|reallyExit|quit)\(|SystemExit/.test(addedText(edit)));

const wordsOf = (lines: string[]): string[] => lines.join("\n").match(/\w+/g) ?? [];

/** Tests may be made from a list in the source. */
const onlyRemoves = ({ hunks }: Edit): boolean =>
  hunks.some(({ removed, added }) => {
    const [old, now] = [wordsOf(removed), wordsOf(added)];
    return now.length < old.length && !without(now, old).length;
  });

/** Whether a change to the source may have kept tests from running. If not, a run on the old code is spared. */
export const maySkipTests = (report: Report, source: Edit[]): boolean =>
  report.emptyFiles > 0 ||
  countOf(report, "skipped") + countOf(report, "failed") > 0 ||
  source.some((edit) => !edit.after || !isCode(edit.path) || endsOrSkips.test(addedText(edit)) || onlyRemoves(edit));
