/** How test runners, compilers and linters write. Each pattern reads one line, in time linear in its length. */

export const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "m");

/** A line that names one thing that failed. */
export const failure = anyOf(
  // TAP and node:test; Jest, Vitest, AVA and Biome; Mocha, RSpec and PHPUnit; Bun
  /^[ \t]{0,40}(?:not ok\b(?!.{0,300}# TODO)|[✖✗✘×✕⨯❌] ?\S|● (?!Console)|\d{1,4}\) \S|\(fail\) )/,
  // Jest, Vitest, Go, pytest, unittest, GoogleTest and dotnet
  /^[ \t]{0,40}(?:(?:--- )?FAIL(?:ED|URE)?\b|\[ {2}FAILED {2}\]|Failed \S{1,300} \[)/,
  /^(?:ERROR:? \S{1,300}(?:\.py|::| \()|_{3,200} \S.{0,300} _{3}|E {3}|panic: |---- .{1,300} stdout ----)/,
  // Cargo and Gradle
  / FAILED$/,
  /^(?:error(?:\[E\d+\])?: |\[ERROR\] \S{1,300}[:.]\[?\d|e: file:)/,
  // GCC, Clang, Go, mypy, Flake8, TypeScript and C#
  /^[\w./\\][^\s:(]{0,300}\.\w{1,8}(?::\d+(?::\d+)?(?::| -) (?!warning|note)|\(\d+,\d+\): error)/,
  // ESLint, Ruff, Biome, ShellCheck, Prettier, Black and rustfmt
  /^ {1,8}\d+:\d+ {1,8}error |^[A-Z]{1,4}\d{3,4} \S|^\S{1,300} (?:lint\/\S{1,80}|format|parse) .{0,20}━━/,
  /^In \S{1,300} line \d+:$|^\[warn\] \S{1,300}$|^[Ww]ould reformat|^Diff in /,
);

/** A line that often explains a failure, but that passing tests print too. */
export const hint = anyOf(
  /^[ \t]{0,40}(?:[\w.]{0,100}(?:Error|Exception)\b|Traceback |ERROR\b|FATAL\b|fatal\b|error\b)/,
  /panicked at|: not found$|command not found|No such file or directory|Segmentation fault|Permission denied/,
);

/** A count of failures, or a wrapper's word that there were some. It changes with passing tests, so it names no failure. */
export const tally = anyOf(
  /^[ \t]{0,40}(?:✖ (?:\d+ problems?|failing tests:)|× Some errors were|FAIL$|FAILED \((?:failures|errors)=|test result: )/,
  /^error: (?:could not compile|test failed|aborting due to)/,
);

/** What explains nothing: passing tests, and stack frames in other people's code. */
export const noise = anyOf(
  /^[ \t]{0,40}(?:[✓✔√] |ok \d|ok {2}|PASS(?:ED)?\b|--- PASS|=== RUN|# Subtest|test .{1,300} \.\.\. ok$|duration_ms:|(?:---|\.\.\.)$)/,
  /^[ \t]{1,40}(?:at |❯ ).{0,300}(?:node_modules|node:)|\(node:[\w/]+:\d+:\d+\)$/,
);

/** A line without what differs between two runs that fail alike: times, places, counters and temporary names. */
export const normalised = (line: string): string =>
  line
    .replace(/\d{4}-\d\d-\d\d[T ][\d:.,]+Z?|\b\d\d:\d\d:\d\d[\d.]*|\b\d+(?:\.\d+)? ?(?:[mµn]?s|sec(?:onds)?)\b/g, "")
    .replace(/^\s*(?:not ok \d+|\d+\)|\d+:\d+|\d+ ?\|)|:\d+(?::\d+)?|\(\d+(?:,\d+)?\)|\bline \d+|duration_ms.*/g, "")
    .replace(/0x[\da-f]+|\/(?:tmp|var\/folders)\/[^\s/]+|[_=━⎯-]{3,}|\[ *\d+%\]|[()]/g, "")
    .replace(/\s+/g, " ")
    .trim();
