import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { excerptOf, fingerprintsOf, shortened, summaryOf } from "./excerpt.ts";
import { outputReader } from "./output.ts";

/** What the real tool printed for one small fault. */
const printedBy = (tool) => readFileSync(`test/fixtures/check-output/${tool}.txt`, "utf8");

function read(text, size = 2 ** 16) {
  const reader = outputReader();
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += size) reader.add(bytes.subarray(at, at + size), "stdout");
  return reader.end();
}

const chatter = (lines) =>
  Array.from({ length: lines }, (_, index) => `Error: retrying request ${index}, as this test expects\n`).join("");

const explanations = {
  biome: ["e.js:2:1", "unexpected use of the debugger"],
  "cargo-build": ["mismatched types", "src/lib.rs:1:25"],
  "cargo-test": ["rounds_halves", "left: 41"],
  eslint: ["app/e.js", "no-debugger"],
  gcc: ["m.c:1:25", "undeclared"],
  "go-test": ["TestRoundsHalves", "got 41, want 42"],
  jest: ["rounds halves", "Received: 41"],
  mocha: ["rounds halves", "41 == 42"],
  mypy: ["test_money.py:7", "Incompatible types"],
  "node-spec": ["rounds halves", "41 == 42"],
  "node-tap": ["rounds halves", "41 == 42"],
  prettier: ["[warn] m.js"],
  pytest: ["test_rounds_halves", "41 != 42"],
  ruff: ["F401", "test_money.py:1:8"],
  shellcheck: ["s.sh line 2", "SC2086"],
  tsc: ["t.ts(1,14)", "TS2322"],
  unittest: ["test_rounds_halves", "41 != 42"],
  vitest: ["rounds halves", "expected 41 to be 42"],
};

test.each(Object.entries(explanations))(
  "%s's failure is found in the middle of a long output",
  async (tool, wanted) => {
    const excerpt = await excerptOf(read(chatter(5000) + printedBy(tool) + chatter(5000)), 4000);
    for (const part of wanted) expect(excerpt).toContain(part);
    expect(excerpt).not.toMatch(/\x1b|\\u001b/);
    expect(excerpt.length).toBeLessThanOrEqual(4000);
  },
);

test.each(Object.keys(explanations))("%s's failure is the same one at another line and another speed", (tool) => {
  const text = printedBy(tool);
  const later = text.replace(/(\.\w{1,2}[:(]|line )\d+/g, "$177").replace(/\d+(\x1b\[2m)?( ?m?s)\b/g, "9$1$2");
  expect(fingerprintsOf(read(later))).toEqual(fingerprintsOf(read(text)));
});

test("the output reads the same however it is cut into chunks, and with CRLF", () => {
  const tools = fc.constantFrom(...Object.keys(explanations));
  const property = fc.property(tools, fc.integer({ min: 1, max: 300 }), (tool, size) => {
    const [whole, cut] = [read(printedBy(tool)), read(printedBy(tool).replaceAll("\n", "\r\n"), size)];
    expect(cut.text).toBe(whole.text);
    expect(cut.failures).toEqual(whole.failures);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("output of no known kind gives its head, its tail and what looks like an error between", async () => {
  const steps = (from) => Array.from({ length: 3000 }, (_, index) => `step ${from + index}\n`).join("");
  const output = read(`${steps(0)}TypeError: total is not a function\n${steps(3000)}gave up`);
  expect(await excerptOf(output, 2000)).toMatch(/^step 0\n[\s\S]*total is not a function[\s\S]*gave up$/);
  expect(await summaryOf(output)).toBe("TypeError: total is not a function");
});

test("of a huge output the two ends are kept, and a failure between them", () => {
  const filler = `${"x".repeat(99)}\n`.repeat(80_000);
  const { text, failures } = read(`first\n${filler}not ok 7 - the needle\n${filler}${"y".repeat(3e6)}last`);
  expect(text.length).toBeLessThan(7 * 2 ** 20);
  const parts = [text.slice(0, 6), text.includes("bytes left out"), text.trimEnd().slice(-5)];
  expect(parts).toEqual(["first\n", true, "ylast"]);
  expect(failures.map(({ line }) => line)).toEqual(["not ok 7 - the needle"]);
});

test("many failures are counted where they cannot all be named", async () => {
  const errors = Array.from({ length: 500 }, (_, index) => `src/f${index}.ts(1,1): error TS2304: Cannot find name.\n`);
  expect(await excerptOf(read(errors.join("")), 4000)).toMatch(/^src\/f0\.ts[\s\S]*and 4\d\d more/);
});

test.each([
  ["go-test", "=== RUN   TestCommas\n--- PASS: TestCommas (0.00s)\n"],
  ["mocha", "    ✔ keeps the header's letter case as it was\n"],
])("a shortened excerpt keeps %s's failure, and drops the passing tests before it", async (tool, passing) => {
  const excerpt = await shortened(
    await excerptOf(
      read(passing.repeat(50).replace(/Commas|header/g, (word, at) => word + at) + printedBy(tool)),
      4000,
    ),
    1500,
  );
  for (const part of explanations[tool]) expect(excerpt).toContain(part);
  expect(excerpt).not.toMatch(/Commas|header/);
});
