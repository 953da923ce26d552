import { expect, test } from "vitest";
import { outputOf } from "./output.ts";
import { countOf, namesOf } from "./report.ts";

test.each([
  ["node:test", "ok 1 - a\n    not ok 2 - b\nok 3 - c # SKIP\nok 4 - /app/empty.test.js", ["b"]],
  ["node:test's spec reporter", "✔ a (1.5ms)\n✖ b (2ms)\n﹣ c (0.1ms) # SKIP\n✖ failing tests:", ["b"]],
  ["Go", "=== RUN   TestA\n--- PASS: TestA (0.00s)\n--- FAIL: TestB (0.00s)\n    --- SKIP: TestC/x (0.00s)", ["TestB"]],
  ["Cargo", "test t::a ... ok\ntest t::b ... FAILED\ntest t::c ... ignored", ["t::b"]],
  ["pytest", "PASSED t.py::a\nFAILED t.py::b - no\n=== 1 failed, 1 passed, 1 skipped in 0.02s ===", ["t.py::b"]],
  [
    "Vitest",
    " FAIL  a.test.ts > b\n Test Files  1 failed (1)\n      Tests  1 failed | 1 passed | 1 skipped (3)",
    ["a.test.ts > b"],
  ],
  ["Jest under pnpm", "packages/a test: Tests:       1 failed, 1 skipped, 1 passed, 3 total", []],
  ["Mocha", "  1 passing (4ms)\n  1 pending\n  1 failing", []],
  ["unittest", "Ran 3 tests in 0.001s\n\nFAILED (failures=1, skipped=1)", []],
  ["RSpec", "3 examples, 1 failure, 1 pending", []],
])("%s reports one test of each result", (_, text, failed) => {
  const { report } = outputOf(text);
  expect(["passed", "failed", "skipped"].map((result) => countOf(report, result))).toEqual([1, 1, 1]);
  expect(namesOf(report, "failed")).toEqual(failed);
});
