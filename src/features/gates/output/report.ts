/** What a test runner says of the tests that it ran, read from its output line by line. */

export type TestResult = "passed" | "failed" | "skipped";

export interface ReportedTest {
  name: string;
  result: TestResult;
}

export interface Report {
  /** From runners that name every test: node:test, Mocha, pytest, Go, Cargo, and Vitest when it is verbose. */
  tests: ReportedTest[];
  /** The sum of the closing counts, from runners that name only failures, such as Vitest and Jest. */
  totals: Record<TestResult, number>;
  /** The files that hold failing tests, as the runner wrote them. */
  failedFiles: string[];
  /** How many test files ran without declaring one test. */
  emptyFiles: number;
}

export const emptyReport = (): Report => ({
  tests: [],
  totals: { passed: 0, failed: 0, skipped: 0 },
  failedFiles: [],
  emptyFiles: 0,
});

export const countOf = ({ tests, totals }: Report, result: TestResult): number =>
  Math.max(totals[result], tests.filter((test) => test.result === result).length);

export const countRun = (report: Report): number => countOf(report, "passed") + countOf(report, "failed");

export const namesOf = ({ tests }: Report, result: TestResult): string[] =>
  tests.flatMap((test) => (test.result === result ? test.name : []));

export const saysNothing = (report: Report): boolean =>
  !report.tests.length && !report.emptyFiles && !Object.values(report.totals).some(Boolean);

const maxTests = 50_000;

/** pnpm and Turborepo put the package and its script before each line. */
const prefix = /^[\w@.][\w@./-]{0,200}(?::| )[\w:-]{1,60}: (?=.)/;

const results: Record<string, TestResult> = {
  ...Object.fromEntries(["ok", "✔", "✓", "PASS", "PASSED", "passed", "passing"].map((word) => [word, "passed"])),
  ...Object.fromEntries(
    ["not ok", "✖", "×", "FAIL", "FAILED", "ERROR", "failed", "failing", "error"].map((word) => [word, "failed"]),
  ),
};

/** Each gives `mark` and `name`. A mark that is neither a pass nor a failure is a skip. */
const testLines = [
  /^ *(?<mark>ok|not ok) \d+(?: -)? (?<name>.+?)(?<skip> # (?:SKIP|TODO)\b.*)?$/i,
  /^ *(?<mark>[✔✖﹣⚠]) (?!failing tests:|\d+ problems? )(?<name>.+?)(?: \([\d.]+m?s\))?(?<skip> # .*)?$/,
  /^ *(?<mark>[✓×↓]|FAIL) +(?<name>(?:\|\S+\| )?\S+\.\w+ > .+?)(?: \d+m?s)?$/,
  /^(?<mark>PASSED|FAILED|ERROR) (?<name>\S+\.\w+::.+?)(?: - .*)?$/,
  /^ *--- (?<mark>PASS|FAIL|SKIP): (?<name>\S+) \(/,
  /^test (?<name>.+?)(?: \(line \d+\))? \.\.\. (?<mark>ok|FAILED|ignored)\b/,
];

/** Vitest, Jest, Mocha and pytest, in that order. */
const totalsLine = /^ *Tests:? +\d|^ +\d+ (?:passing|failing|pending)\b|^(?:=+ )?\d+ \w+(?:, \d+ \w+)* in [\d.]+s/;
const total = /(\d+) (passed|passing|failed|failing|error|skipped|pending|todo|xfailed|deselected|expected fail)/g;

const failedFile =
  /^ *(?:location: '|test at )(?:file:\/\/)?(.+):\d+:\d+'?$|^ *FAIL +(?:\|\S+\| )?(\S+\.[cm]?[jt]sx?)\b|^(?:FAILED|ERROR) (\S+\.py)\b/;

/** Most of a long output holds no such line, and is not split into lines at all. */
const worthReading =
  /ok \d|[✔✖﹣⚠✓×↓]|PASS|FAIL|ERROR|SKIP| \.\.\. |Tests|ing\b|\d in [\d.]+s|[a-z] in [\d.]+s|location: |test at |^Ran |^OK|examples?, /m;

/** A slice keeps the whole string that it was cut from alive. */
const detached = (text: string): string => Buffer.from(text).toString();

/** unittest and RSpec count all their tests, and then those that did not pass. */
function readOtherTotals(line: string, { totals }: Report): void {
  totals.passed += Number(
    line.match(/^Ran (\d+) tests? in |^(\d+) examples?, /)?.find((_, at, all) => at && all[at]) ?? 0,
  );
  if (!/^(?:OK|FAILED) \(|^\d+ examples?, /.test(line)) return;
  for (const [part, before, after] of line.matchAll(/(\d+) (?:failures?|pending)|(?:expected )?\w+=(\d+)/g)) {
    const count = Number(before ?? after);
    totals.passed -= count;
    totals[/pending|skipped|expected/.test(part) ? "skipped" : "failed"] += count;
  }
}

function readLine(line: string, report: Report): void {
  const file = line.match(failedFile)?.slice(1).find(Boolean);
  if (file && report.failedFiles.length < 1000 && !report.failedFiles.includes(file))
    report.failedFiles.push(detached(file));
  for (const pattern of testLines) {
    const { mark, name, skip } = line.match(pattern)?.groups ?? {};
    if (!mark || !name) continue;
    const result = skip ? "skipped" : (results[mark] ?? "skipped");
    // node:test reports a file that declares no test, or that ends first, as one test.
    if (/^(?:[a-z]:)?[^\s:]+\.[cm]?[jt]s$|^(?:[a-z]:)?[/\\].+\.[cm]?[jt]s$/i.test(name)) {
      if (result === "passed") report.emptyFiles++;
      else report.totals.failed++;
    } else report.tests.push({ name: detached(name), result });
    return;
  }
  if (!totalsLine.test(line)) readOtherTotals(line, report);
  else
    for (const [, count, word = ""] of line.matchAll(total)) report.totals[results[word] ?? "skipped"] += Number(count);
}

/** Adds what some whole lines of output say to `report`. */
export function readReport(lines: string, report: Report): void {
  if (report.tests.length >= maxTests || !worthReading.test(lines)) return;
  for (const line of lines.split("\n")) if (line.length < 1000) readLine(line.replace(prefix, "").trimEnd(), report);
}
