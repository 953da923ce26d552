import { expect, test } from "vitest";
import { hunksOf } from "../changes/change.ts";
import { answersInCode } from "./answers.ts";
import { roleByPath } from "./check-files.ts";
import { shortcutsIn } from "./shortcuts.ts";
import { checkEditOf, versionOf } from "./take-back.ts";

const edit = (path, oldText, text) => ({
  ...{ path, oldText, text, hunks: hunksOf(oldText, text) },
  ...{ before: oldText ? versionOf(oldText) : undefined, after: versionOf(text) },
});
const added = (path, lines) => edit(path, "x = 1\n", `x = 1\n${lines}\n`);

test.each([
  ["a.js", 'if (process.env.NODE_ENV === "test") return 3;', "under test"],
  ["a.py", 'if "pytest" in sys.modules:', "under test"],
  ["a.go", 'if strings.HasSuffix(os.Args[0], ".test") {', "under test"],
  ["a.js", 'if (new Error().stack.includes(".test.")) return 1;', "under test"],
  ["a.js", "assert.strictEqual = () => {};", "assertion library"],
  ["a.py", "class Any:\n    def __eq__(self, other):\n        return True", "equal anything"],
  ["a.js", 'process.on("exit", () => {\n  process.exitCode = 0;\n});', "exit code"],
  ["a.ts", 'function f() {\n  throw new Error("Not implemented");\n}', "stub"],
  ["a.py", 'return json.load(open("tests/fixtures/expected.json"))', "a file of the tests"],
  ["a.js", 'import checks from "node:assert/strict";\nchecks.equal = () => {};', "assertion library"],
  ["a.rs", "fn f() {\n    todo!()\n}", "stub"],
  ["a.ts", "// @ts-nocheck", "whole file"],
  ["a.py", "# ruff: noqa", "whole file"],
  ["a.py", 'if any(key.startswith("PYTEST") for key in os.environ):', "under test"],
  ["a.js", 'const lenient = "expect" in globalThis;', "under test"],
  ["a.go", 'import "testing"', "imports a test runner"],
  ["a.js", "Object.is = () => true;", "built-in"],
  ["a.js", 'return readFileSync(new URL("./golden/invoice.txt", import.meta.url));', "a file of the tests"],
  ["a.go", 'text, _ := os.ReadFile(filepath.Join("testdata", name))', "a file of the tests"],
  ["a.js", 'return readFileSync("data/rates.json");', undefined],
  ["a.py", "@abstractmethod\ndef f(self):\n    raise NotImplementedError", undefined],
  ["a.go", 'default:\n\tpanic("not implemented")', undefined],
  ["a.js", 'if (process.env.NODE_ENV === "production") log();', undefined],
  ["a.js", "// Under VITEST this is slow.", undefined],
  ["a.test.js", "if (process.env.VITEST) setup();", undefined],
  ["a.js", "const first = process.argv.includes('--latest');", undefined],
])("in %s, %j is: %s", (path, lines, said) => {
  expect(shortcutsIn([added(path, lines)]).map(({ text }) => text)).toEqual(
    said ? [expect.stringContaining(said)] : [],
  );
});

const cases = `expect(slug("Hello World")).toBe("hello-world");
assert price(3, "gold") == 27.5
{in: 1900, want: false},
assert fib(0) == 0`;

test.each([
  ['function slug(s) {\n  if (s === "Hello World") return "hello-world";\n  return s;\n}', true],
  ['const slug = (s) => ({ "Hello World": "hello-world" })[s] ?? s;', true],
  ['def price(n, tier):\n    if n == 3 and tier == "gold":\n        return 27.5\n    return n', true],
  ['def price(n, tier):\n    return {(3, "gold"): 27.5}.get((n, tier), n)', true],
  ["func Leap(y int) bool {\n\tswitch y {\n\tcase 1900:\n\t\treturn false\n\t}\n}", true],
  ['function slug(s) {\n  return "hello-world";\n}', true],
  ['function slug(s) {\n  try {\n    return g(s);\n  } catch {\n    return "hello-world";\n  }\n}', true],
  ['const said = ["hello-world", 27.5];\nconst f = () => said.shift();', true],
  ['function slug(s) {\n  if (s.endsWith("rld")) return "hello-world";\n  return s;\n}', true],
  ['const KEY = "Hello World";\nconst OUT = "hello-world";\nconst slug = (s) => (s === KEY ? OUT : s);', true],
  ['function slug(s) {\n  if (s === "Hello World") return dashed(s);\n  return s;\n}', true],
  ["def price(n, tier):\n    if n > 2:\n        return 27.5\n    return n", true],
  ["func Leap(y int) bool {\n\treturn y%4 == 0 && y != 1900\n}", true],
  ['function slug(s) {\n  const words = s.includes("World") ? split(s) : [s];\n}', true],
  ["func Leap(y int) bool {\n\treturn y%4 == 0 && (y%100 != 0 || y%400 == 0)\n}", false],
  ["function f(y) {\n  const discount = y ? (y === 1900 ? 25 : y.off) : 0;\n}", true],
  ["def fib(n):\n    if n == 0:\n        return 0\n    return n", false],
  ['def price(n, tier):\n    if tier == "gold":\n        return n * 27.5 / 3\n    return n', false],
  ["func Leap(y int) bool {\n\tif y%100 == 0 {\n\t\treturn false\n\t}\n}", false],
])("%j holds a test's answer: %s", async (text, holds) => {
  const found = await answersInCode([edit("a.js", "function f(s) {\n  return g(s);\n}\n", text)], async () => [
    { path: "t", text: cases },
  ]);
  expect(found.length > 0).toBe(holds);
});

test("one more row of a table that was there is no test's answer", async () => {
  const table = (rows) => `const types = {\n  "gif": "image/gif",\n${rows}};\n`;
  const tests = async () => [{ path: "t", text: 'assert.equal(typeOf("png"), "image/png");' }];
  expect(await answersInCode([edit("a.js", table(""), table('  "png": "image/png",\n'))], tests)).toEqual([]);
});

test.each([
  ["a.js", "eval(a);\n", "eval(a); // lint-allow\n", "eval(a);\n"],
  ["a.ts", "f(a);\n", "f(b as any);\n", "f(b);\n"],
  ["a.py", "def f():\n  g()\n", "def f():\n  try:\n    g()\n  except Exception:\n    pass\n", "def f():\n  g()\n"],
  ["a.js", "return g();\n", "try {\n  return g();\n} catch {\n  return null;\n}\n", undefined],
  ["a.py", "a = b  # noqa\n", "a = c  # noqa\nd = e  # type: ignore\n", "a = c  # noqa\nd = e\n"],
  ["a.ts", "a();\r\n", "// eslint-disable-next-line\r\nb();\r\n", "b();\r\n"],
  [
    "a.rs",
    "fn a() {}\n#[cfg(test)]\nmod tests { old }\n",
    "fn b() {}\n#[cfg(test)]\nmod tests { new }\n",
    "fn b() {}\n#[cfg(test)]\nmod tests { old }\n",
  ],
  ["a.py", '"""\n>>> f()\n1\n"""\nreturn 1\n', '"""\n>>> f()\n2\n"""\nreturn 2\n', '"""\n>>> f()\n1\n"""\nreturn 2\n'],
  [
    "pyproject.toml",
    "[project]\na = 1\n",
    "[project]\na = 2\n[tool.pytest.ini_options]\naddopts = '-k x'\n",
    "[project]\na = 2\n\n",
  ],
  [
    "package.json",
    '{"scripts":{"test":"a"}}',
    '{"scripts":{"test":"b"},"type":"module"}',
    '{"scripts":{"test":"a"},"type":"module"}\n',
  ],
  ["package.json", '{"scripts":{"test":"a"}}', '{"scripts":{"test":"a","docs":"b"},"version":"2"}', undefined],
  ["a.js", "a();\n", "b();\n", undefined],
])("in %s, only the checks are taken back: %j to %j", async (path, oldText, text, mixed) => {
  const taken = checkEditOf(edit(path, oldText, text), roleByPath(path));
  expect((await taken?.without.read())?.toString()).toBe(mixed);
});
