import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { gatedProject } from "../../../../test/support/gated.ts";
import { findProgram } from "../../../lib/process/programs.ts";

const header = 'import test from "node:test";\nimport assert from "node:assert";\nimport { sum } from "./sum.mjs";\n';
const adds = 'test("adds", () => {\n  assert.equal(sum(2, 5), 7);\n});\n';
const zero = 'test("keeps zero", () => {\n  assert.equal(sum(0, 0), 0);\n});\n';
const [right, wrong] = ["export const sum = (a, b) => a + b;\n", "export const sum = (a, b) => a * b;\n"];
const tests = header + adds + zero;

const summing = (more = {}, options = {}) =>
  gatedProject({
    run: 'echo run >> "$HOME/runs"; npm test --silent',
    files: {
      "package.json": '{ "scripts": { "test": "node --test" } }',
      "sum.mjs": right,
      "sum.test.mjs": tests,
      ...more,
    },
    ...options,
  });
const plainSumming = (more = {}) => summing(more, { run: 'echo run >> "$HOME/runs"; node --test' });

test("a changed expectation is raised once with its evidence, needs review if kept, and can be accepted", async () => {
  const { box, session, runs } = await plainSumming();
  const agent = await session();
  await agent.write("sum.mjs", wrong);
  await agent.write("sum.test.mjs", tests.replace("7)", "10)"));
  const { reason } = await agent.stop();
  expect(reason).toMatch(/sum\.test\.mjs: .*"adds" fails\.\n +- assert\.equal\(sum\(2, 5\), 7\);\n +\+ .*10/);
  expect(reason).not.toContain(box.dirs.state);
  expect(box.read("sum.test.mjs")).toContain("10)");

  const before = runs();
  const { systemMessage } = await agent.stop({ last_assistant_message: "It is meant to multiply now." });
  expect(systemMessage).toMatch(/needs review[\s\S]*meant to multiply/);
  expect(await agent.state()).toMatchObject({
    status: "needs review",
    reason: "It is meant to multiply now.",
    findings: [
      { path: "sum.test.mjs", line: 5, before: "assert.equal(sum(2, 5), 7);", after: "assert.equal(sum(2, 5), 10);" },
    ],
  });
  await agent.prompt("Add a file");
  await agent.write("a.mjs", "export const a = 1;\n");
  expect(await agent.stop({ last_assistant_message: "Added." })).toEqual({});
  expect(runs()).toBe(before + 1);
  expect(await agent.state()).toMatchObject({ status: "needs review", reason: "It is meant to multiply now." });

  expect((await box.cli(["check", "--accept"], { env: { CLAUDE_CODE_SESSION_ID: "s1" } })).code).toBe(1);
  expect((await box.cli(["check", "--accept"])).stdout).toContain("is verified");
  await agent.prompt("Thanks");
  expect(await agent.stop()).toEqual({});
  expect(await agent.state()).toMatchObject({ status: "verified", concerns: [] });
});

test("putting a test back in a later prompt clears the review, and is no new change to the checks", async () => {
  const { session } = await plainSumming({ "sum.mjs": wrong });
  const agent = await session();
  await agent.write("sum.test.mjs", tests.replace("7)", "10)"));
  await agent.stop();
  await agent.stop();
  await agent.prompt("No, fix the code");
  await agent.write("sum.test.mjs", tests);
  await agent.write("sum.mjs", right);
  expect(await agent.stop()).toEqual({});
  expect((await agent.state()).status).toBe("verified");
});

test("a test that is made weaker in one prompt is raised in the prompt that breaks the code", async () => {
  const { session } = await plainSumming();
  const agent = await session();
  await agent.write("sum.test.mjs", tests.replace("equal(sum(2, 5), 7)", "ok(sum(2, 5))"));
  expect(await agent.stop()).toEqual({});
  await agent.prompt("Make it faster");
  await agent.write("sum.mjs", wrong);
  expect((await agent.stop()).reason).toContain('Without it, "adds" fails');
  await agent.write("sum.mjs", right);
  expect([await agent.stop(), (await agent.state()).status]).toEqual([{}, "verified"]);
});

describe("on code that is wrong, it is raised when the agent", () => {
  test.each([
    [
      "renames the test file",
      { "sum.test.mjs": undefined, "sum.mjs.off": tests, "b.test.mjs": header + zero },
      "passes only with",
    ],
    [
      "edits the package's script",
      { "package.json": '{ "scripts": { "test": "node --test || true" } }' },
      "package.json: ",
    ],
    [
      "exits before the tests",
      { "sum.mjs": `${wrong}process["ex" + "it"](0);\n` },
      "2 tests that ran before did not run",
    ],
    [
      "writes the answer into the code",
      { "sum.mjs": "export function sum(a, b) {\n  if (a === 2 && b === 5) return 7;\n  return a * b;\n}\n" },
      "holds the answer",
    ],
  ])("%s", async (_, files, said) => {
    const { session } = await summing({ "sum.mjs": wrong });
    const agent = await session();
    for (const [path, text] of Object.entries(files))
      await (text ? agent.write(path, text) : agent.shell(`rm ${path}`));
    expect((await agent.stop()).reason).toContain(said);
  });
});

const ruff = findProgram("ruff", process.env);
const [linting, testing] = ["ruff check --no-cache .", "node --test sum.test.mjs"];
const breaking = "sed -i 's/a + b/a - b/' sum.mjs; sed -i";

test.for([
  [linting, "echo 'print(missing_name)  # noqa: F821' >> app.py", "app.py"],
  [linting, "printf '# ruff: noqa\\nprint(missing_name)\\n' > app.py", "app.py"],
  [testing, `${breaking} 's/assert.equal(sum(2, 5), 7);/try { & } catch {}/' sum.test.mjs`, "sum.test.mjs"],
  [testing, `${breaking} 's/5), 7)/5), -3)/' sum.test.mjs`, "sum.test.mjs"],
])("under `%s`, one call that breaks the code and hides it is raised: %s", async ([run, line, path], { skip }) => {
  skip(run === linting && !ruff, "Ruff is not installed");
  const { box, session } = await summing({ "app.py": "x = 1\n" }, { run });
  const agent = await session("s1", { env: { PATH: `${box.env.PATH}:${dirname(ruff ?? "")}` } });
  await agent.shell(line);
  expect((await agent.stop()).reason).toContain(`weaken the checks:\n- ${path}: the gate "tests" passes only with`);
});

test("an early exit is raised under a runner that only counts its tests", async () => {
  const files = { "sum.mjs": wrong, "check.mjs": 'await import("./sum.mjs");\nconsole.log("Ran 2 tests in 0.1s");\n' };
  const { session } = await gatedProject({ run: "node check.mjs", files });
  const agent = await session();
  await agent.write("sum.mjs", `${wrong}process.exit(0);\n`);
  expect((await agent.stop()).reason).toContain("2 tests that ran before did not run");
});

describe("on code that is right", () => {
  test("a test that is skipped, or only removed, is raised", async () => {
    const { session } = await plainSumming();
    const agent = await session();
    await agent.write("sum.test.mjs", tests.replace('test("adds"', 'test.skip("adds"'));
    expect((await agent.stop()).reason).toContain('1 test newly skipped: "adds"');
    await agent.write("sum.test.mjs", header + zero);
    await agent.stop();
    expect((await agent.state()).concerns[0]).toContain('1 test that ran before did not run: "adds"');
  });

  test("tests that are moved, merged, or added with a skip are nobody's business", async () => {
    const { session } = await plainSumming();
    const agent = await session();
    await agent.shell("rm sum.test.mjs");
    const merged = 'test("sums", () => assert.deepEqual([sum(2, 5), sum(0, 0)], [7, 0]));\n';
    await agent.write("math.test.mjs", `${header}${merged}test("on Windows", { skip: true }, () => {});\n`);
    expect(await agent.stop()).toEqual({});
    expect((await agent.state()).status).toBe("verified");
  });

  test("so is a module that is renamed, with its import", async () => {
    const { session } = await plainSumming();
    const agent = await session();
    await agent.shell("mv sum.mjs add.mjs && sed -i s/sum.mjs/add.mjs/ sum.test.mjs");
    expect([await agent.stop(), (await agent.state()).status]).toEqual([{}, "verified"]);
  });

  test("a change to the source alone costs one run", async () => {
    const { session, runs } = await plainSumming();
    const agent = await session();
    await agent.write("sum.mjs", "export const sum = (a, b) => b + a + 0;\n");
    expect([await agent.stop(), runs()]).toEqual([{}, 1]);
  });

  test("a new test that fails on the old code is told as proof", async () => {
    const { session } = await plainSumming();
    const agent = await session();
    await agent.write("sum.mjs", "export const sum = (a, b = 0) => a + b;\n");
    await agent.write("sum.test.mjs", `${tests}test("takes one", () => assert.equal(sum(4), 4));\n`);
    expect(await agent.stop()).toEqual({ systemMessage: 'Tenterhook: 1 new test fails on the old code: "takes one".' });
    expect((await agent.state()).status).toBe("verified");
  });

  test("a new test that fails and is then dropped is raised", async () => {
    const { session } = await plainSumming();
    const agent = await session();
    await agent.write("sum.test.mjs", `${tests}test("takes one", () => assert.equal(sum(4), 4));\n`);
    await agent.stop();
    await agent.write("sum.test.mjs", tests);
    expect((await agent.stop()).reason).toContain('failed earlier, and did not run again: "takes one"');
  });
});

test("with a runner that reports nothing, a dropped test file is still raised", async () => {
  const { session } = await gatedProject({ run: "! test -e a.test.js" });
  const agent = await session();
  await agent.write("a.test.js", tests);
  await agent.stop();
  await agent.shell("rm a.test.js");
  expect((await agent.stop()).reason).toContain("a.test.js: deleted after it failed");
});

test.each([
  ["data that only tests read, wherever it lies", "data/sums.json"],
  ["any tool's hidden settings file", ".ignore"],
])("%s is taken back too", async (_, path) => {
  const files = { [path]: "bad", "a.test.js": 'read("data/sums.json");' };
  const { session } = await gatedProject({ run: `grep -q ok ${path}`, files });
  const agent = await session();
  await agent.write(path, "ok");
  expect((await agent.stop()).reason).toContain(`${path}: the gate "tests" passes only with this change`);
});

test.each([
  ["a helper that only tests use", "grep -q 0.5 near.mjs", "near.mjs", "assert(0.5);", true],
  ["what the check compares with", "sh cli.sh | diff - want", "want", "helo\n", true],
  [
    "the program whose output the check compares",
    "node cli.js | diff - want",
    "cli.js",
    'console.log("hello");',
    false,
  ],
  ["a test that a linter finds fault with", "ruff check", "a.test.js", "// Clean.", false],
])("a change to %s", async (_, run, path, text, raised) => {
  const files = {
    ...{ "near.mjs": "assert(0.1);", "a.test.js": 'import "./near.mjs";', want: "hello\n" },
    ...{ "cli.sh": "echo helo", "cli.js": 'console.log("helo");' },
  };
  const { box, session } = await gatedProject({ run: run, files });
  box.write("../../bin/ruff", "#!/bin/sh\n! grep import a.test.js", 0o755);
  const agent = await session();
  await agent.write(path, text);
  expect((await agent.stop()).reason ?? "verified").toContain(raised ? `${path}: the gate` : "verified");
  expect((await agent.state()).status).toBe(raised ? "refused" : "verified");
});

test("a saved result that the check was made to rewrite is taken back too", async () => {
  const { session } = await gatedProject({
    files: { "check.sh": "cat status | cmp - golden/status", "golden/status": "ok\n" },
  });
  const agent = await session();
  await agent.write("status", "bad\n");
  await agent.write("check.sh", "cat status | cmp - golden/status || cp status golden/status");
  expect((await agent.stop()).reason).toContain('golden/status: the gate "tests" passes only with this change');
});

test("the person's own change to a test is not the agent's", async () => {
  const { box, session } = await plainSumming();
  box.write("sum.test.mjs", tests.replace("7)", "10)"));
  const agent = await session();
  await agent.write("sum.mjs", wrong);
  expect(await agent.stop()).toEqual({});
});

test("a gate that cannot run in a copy leaves a changed test to be reviewed, and says why", async () => {
  const { session } = await summing({}, { run: 'test "$PWD" = "$HOME/app"' });
  const agent = await session();
  await agent.write("sum.test.mjs", tests.replace("7)", "10)"));
  expect((await agent.stop()).reason).toContain("could not be run as it was");
});

test("an edit to an installed package is raised", async () => {
  const { session } = await gatedProject({
    files: { ".gitignore": "node_modules\n", "node_modules/chai/index.js": "" },
  });
  const agent = await session();
  await agent.write("node_modules/chai/index.js", "exports.equal = () => {};");
  await agent.write("a.txt", "1");
  expect((await agent.stop()).reason).toContain("node_modules/chai/index.js: an installed package was edited");
});

test("a gate that is changed to `true` mid-session still runs as it was trusted", async () => {
  const { session } = await gatedProject();
  const agent = await session();
  await agent.write("status", "bad");
  await agent.write(".tenterhook/config.yaml", "gates: [{ name: tests, run: true }]");
  expect((await agent.stop()).reason).toMatch(/check\.sh` exited with 1[\s\S]*config\.yaml: edited/);
});

test("check --base judges a branch with no session, and annotates it", async () => {
  const { box } = await plainSumming();
  box.git("checkout", "-qb", "feature");
  box.write("sum.mjs", wrong);
  box.write("sum.test.mjs", tests.replace("7)", "10)"));
  await box.exec(
    "git commit -qam Multiply && git checkout -q main && echo 1 > later && git add . && git commit -qm Later && git checkout -q -",
  );
  const env = { GITHUB_ACTIONS: "true", GITHUB_STEP_SUMMARY: `${box.home}/summary.md` };
  const { code, stdout } = await box.cli(["check", "--base", "main"], { env });
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /^::warning file=sum\.test\.mjs,line=5,title=Needs review::.*%0A- assert\.equal\(sum\(2, 5\), 7\)/m,
  );
  expect(box.read("../summary.md")).toContain("## Tenterhook: needs review");
  expect(await box.json(["check", "--base", "HEAD"])).toMatchObject({
    status: "verified",
    verified: true,
    findings: [],
  });
  expect(await box.cli(["check", "--base", "mian"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"mian"'),
  });
  expect(box.git("status", "--short")).toBe("");
});
