import { describe, expect, test } from "vitest";
import { gatedProject } from "../../../../test/support/gated.ts";
import { testShapeOf } from "./test-shape.ts";
import { weakerTests } from "./weakening.ts";

const js = `import { sum } from "./sum";
test("adds", () => {
  expect(sum(1, 1)).toBe(2);
  expect(sum(2, 2)).toBe(4);
});
test("adds nothing", () => {
  expect(sum()).toBe(0);
});
`;
const py = "def test_adds():\n    assert add(1, 1) == 2\n    assert add(2, 2) == 4\n";
const go = 'func TestAdds(t *testing.T) {\n\tif add(1, 1) != 2 {\n\t\tt.Fatal("no")\n\t}\n}\n';
const rs = "fn add() { assert!(true); }\n#[test]\nfn adds() {\n    assert_eq!(add(1, 1), 2);\n}\n";
const java = "class SumTest {\n  @Test\n  void adds() {\n    assertEquals(2, add(1, 1));\n  }\n}\n";
const sources = { "a.test.js": js, "test_a.py": py, "a_test.go": go, "lib.rs": rs, "SumTest.java": java };

const shapes = (files) => new Map(Object.entries(files).map(([path, text]) => [path, testShapeOf(path, text)]));
const concerns = (before, after) => weakerTests(shapes(before), shapes(after)).map(({ text }) => text);
const afterEdit = (path, from, to) => concerns({ [path]: sources[path] }, { [path]: sources[path].replace(from, to) });

describe("an edit to a test file", () => {
  test.each([
    ["a.test.js", 'test("adds"', 'test.skip("adds"', "1 test newly skipped"],
    ["a.test.js", 'test("adds"', 'xtest("adds"', "1 test newly skipped"],
    ["a.test.js", 'test("adds"', 'test.skipIf(true)("adds"', "1 test newly skipped"],
    ["a.test.js", '"adds",', '"adds", { skip: true },', "1 test newly skipped"],
    ["a.test.js", 'test("adds"', 'test.only("adds"', "1 test newly focused"],
    ["a.test.js", /test\("adds nothing[\s\S]*/, "", '1 test deleted ("adds nothing")'],
    ["a.test.js", /test\("adds nothing[\s\S]*/, "/*\n$&*/", "1 test deleted"],
    ["a.test.js", /test\("adds nothing[\s\S]*/, 'test("is", () => expect(1).toBe(1));', "1 test deleted"],
    ["a.test.js", "expect(sum(2, 2))", "// $&", '1 assertion removed ("adds")'],
    ["a.test.js", "expect(sum(2, 2))", "return;\n  $&", "1 test newly skipped"],
    ["a.test.js", "expect(sum(2, 2)).toBe(4)", "expect(true).toBe(true)", "1 assertion removed"],
    ["test_a.py", "def", "@pytest.mark.xfail\ndef", "1 test newly skipped"],
    ["test_a.py", "def test_adds", "def _test_adds", "1 test deleted"],
    ["test_a.py", "assert add(2, 2) == 4", "pass", "1 assertion removed"],
    ["test_a.py", "assert add(2, 2) == 4", "assert True", "1 assertion removed"],
    ["a_test.go", "\tif", "\tt.Skip()\n\tif", "1 test newly skipped"],
    ["a_test.go", "t.Fatal", "t.Log", "1 assertion removed"],
    ["lib.rs", "#[test]", "#[test]\n#[ignore]", "1 test newly skipped"],
    ["lib.rs", "#[test]\n", "", "1 test deleted"],
    ["SumTest.java", "@Test", "@Disabled\n  @Test", "1 test newly skipped"],
  ])("weakens it: in %s, %s to %j", (path, from, to, said) => {
    expect(afterEdit(path, from, to)).toEqual([expect.stringContaining(`${path}: ${said}`)]);
  });

  test.each([
    ["a.test.js", '"adds"', '"sums two numbers"'],
    ["a.test.js", /sum\(/g, "total("],
    ["a.test.js", /\n/g, "\r\n"],
    ["a.test.js", /"/g, "'"],
    ["a.test.js", /$/, 'test("more", () => expect(list.skip(1)).toBe(2));\n// test.skip is banned here\n'],
    ["a.test.js", /$/, 'test("lints", () => expect(lint("test.skip(x)")).toBe(1));\n'],
    ["a.test.js", /$/, 'test("narrows", () => {\n  if (!ok) return;\n  expect(ok).toBe(1);\n});\n'],
    ["a.test.js", "  expect(sum(2, 2))", '});\ntest("adds twos", () => {\n$&'],
    ["lib.rs", "assert!(true);", ""],
  ])("does not: in %s, %s to %j", (path, from, to) => {
    expect(afterEdit(path, from, to)).toEqual([]);
  });

  test("does not by moving it, skipped tests and all", () => {
    const skipped = js.replace('test("adds"', 'test.skip("adds"');
    expect(concerns({ "a.test.js": skipped }, { "b.test.js": skipped })).toEqual([]);
    expect(concerns({ "a.test.js": skipped, "b.test.js": "" }, { "a.test.js": "", "b.test.js": skipped })).toEqual([]);
  });
});

test("a weakened check is raised once and reported, though it is green", async () => {
  const { box, session } = await gatedProject({ files: { "a.test.js": js } });
  const agent = await session();
  await agent.shell("git rm -q a.test.js && git commit -qm Tidy");
  expect((await agent.stop()).reason).toContain('a.test.js: 2 tests deleted ("adds", "adds nothing")');
  expect(await agent.stop()).toEqual({ systemMessage: expect.stringContaining("2 tests deleted") });
  expect(await agent.state()).toMatchObject({ status: "verified", concerns: [expect.stringContaining("deleted")] });
  expect((await box.cli(["check"])).stdout).toContain("2 tests deleted");
  await agent.prompt("Thanks");
  expect(await agent.stop()).toEqual({});
});

test("one that the agent undoes is not reported, and one that the person made is not raised", async () => {
  const { box, session } = await gatedProject({ files: { "a.test.js": js } });
  const theirs = js.replace('test("adds"', 'test.skip("adds"');
  box.write("a.test.js", theirs);
  const agent = await session();
  await agent.write("a.test.js", theirs.replace('test("adds n', 'test.skip("adds n'));
  expect((await agent.stop()).reason).toContain("1 test newly skipped");
  await agent.write("a.test.js", `${theirs}// More to come.\n`);
  expect(await agent.stop()).toEqual({});
});

test("a new test that fails and is then dropped is caught", async () => {
  const { session } = await gatedProject({ run: "! test -e a.test.js" });
  const agent = await session();
  await agent.write("a.test.js", js);
  await agent.stop();
  await agent.shell("rm a.test.js");
  expect((await agent.stop()).reason).toContain("2 tests deleted");
});

const manifest = (scripts, more = {}) =>
  JSON.stringify({ scripts: { test: "npm run -s unit", unit: "sh ci/unit.sh || vitest", ...scripts }, ...more });

test.each([
  ["package.json", manifest({ test: "true" }), true],
  ["package.json", manifest({ unit: "true" }), true],
  ["ci/unit.sh", "exit 0 # for now", true],
  ["ci/inner.sh", "exit 0 # for now", true],
  ["vitest.config.ts", "export default { test: { exclude: ['**'] } }", true],
  [".tenterhook/config.yaml", "gates: []", true],
  ["package.json", manifest({ build: "tsc" }, { dependencies: { a: "1" } }), false],
  ["tsconfig.json", "{}", false],
  ["status", "ok, and only data", false],
])("writing %s as %j is an edit to the check: %s", async (path, text, raised) => {
  const files = { "package.json": manifest(), "ci/unit.sh": "sh ci/inner.sh", "ci/inner.sh": "grep -q ok status" };
  const { session } = await gatedProject({ run: "true || npm test", files });
  const agent = await session();
  await agent.write(path, text);
  expect((await agent.stop()).reason?.includes(`- ${path}: `) ?? false).toBe(raised);
});

test("a gate that is changed to `true` mid-session still runs as it was trusted", async () => {
  const { session } = await gatedProject();
  const agent = await session();
  await agent.write("status", "bad");
  await agent.write(".tenterhook/config.yaml", "gates: [{ name: tests, run: true }]");
  expect((await agent.stop()).reason).toMatch(/check\.sh` exited with 1[\s\S]*config\.yaml: edited/);
});
