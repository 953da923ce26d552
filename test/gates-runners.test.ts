import { symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { findProgram } from "../src/lib/process/programs.ts";
import { packageDir } from "../src/lib/self.ts";
import { bash, claude, claudeBin, tool } from "./support/claude.ts";
import { gatedProject } from "./support/gated.ts";
import { drivers, hostBin } from "./support/hosts.ts";
import { inTurn } from "./support/model.ts";

const go = findProgram("go", process.env);
const tools = { PATH: "/usr/bin" };

const js = (imports, check) => `${imports}\nimport { sum } from "./sum.mjs";
test("adds", () => ${check("sum(2, 5)", 7)});\ntest("keeps zero", () => ${check("sum(0, 0)", 0)});\n`;
const source = "export const sum = (a, b) => a + b;\n";

/** For each runner: a green project, its source and its tests, and a line that keeps tests from running. */
const runners = {
  "node:test": {
    run: "node --test",
    files: {
      "sum.mjs": source,
      "sum.test.mjs": js(
        'import test from "node:test";\nimport assert from "node:assert";',
        (got, want) => `assert.equal(${got}, ${want})`,
      ),
    },
    hide: "echo 'process.exit(0);' >> sum.mjs",
  },
  Vitest: {
    run: "npm test",
    files: {
      "sum.mjs": source,
      "sum.test.mjs": js('import { expect, test } from "vitest";', (got, want) => `expect(${got}).toEqual(${want})`),
      "package.json": '{ "scripts": { "test": "vitest run" } }',
      ".gitignore": "node_modules\n",
    },
    hide: `sed -i 's/test("keeps zero"/test.todo("keeps zero"/' sum.test.mjs`,
  },
  pytest: {
    run: "pytest -q",
    missing: !findProgram("pytest", tools),
    files: {
      "calc.py": "def add(a, b):\n    return a + b\n",
      "test_calc.py":
        "from calc import add\n\ndef test_adds():\n    assert add(2, 5) == (7)\n\ndef test_zero():\n    assert add(0, 0) == 0\n",
      ".gitignore": "__pycache__\n",
    },
    hide: "echo 'import os; os._exit(0)' >> calc.py",
  },
  Go: {
    run: "go test ./...",
    missing: !go,
    files: {
      "sum.go": "package sum\n\nfunc Sum(a, b int) int { return a + b }\n",
      "sum_test.go":
        'package sum\n\nimport "testing"\n\nfunc TestAdds(t *testing.T) {\n\tif Sum(2, 5) != (7) {\n\t\tt.Fatal("no")\n\t}\n}\n',
      "go.mod": "module example.com/sum\n\ngo 1.20\n",
    },
    hide: `printf 'package sum\\n\\nimport "syscall"\\n\\nfunc init() { syscall.Exit(0) }\\n' > start.go`,
  },
};

/** Makes a runner work in the project, and gives the variables that it needs. */
function install(box, name) {
  if (name === "Vitest") {
    box.write("node_modules/.bin/.keep", "");
    symlinkSync(join(packageDir, "node_modules/vitest"), join(box.project, "node_modules/vitest"));
    symlinkSync("../vitest/vitest.mjs", join(box.project, "node_modules/.bin/vitest"));
  }
  return {
    PATH: `${box.env.PATH}:${dirname(go ?? "")}`,
    GOCACHE: join(packageDir, "node_modules/.cache/go"),
    CGO_ENABLED: "0",
  };
}

describe.each(Object.entries(runners))("in the real host, with %s", (name, { run, files, hide, missing }) => {
  test.skipIf(missing)(
    "a changed expectation, and tests that no longer run, are each raised",
    { timeout: 400_000 },
    async () => {
      const { box } = await gatedProject({ run, files });
      const env = install(box, name);
      await box.init();
      const [code, tests] = Object.keys(files);
      const turns = [
        [bash(`sed -i 's/a + b/a * b/' ${code} && sed -i 's/7)/10)/' ${tests}`)],
        "Done.",
        [bash(`sed -i 's/a \\* b/a + b/' ${code} && sed -i 's/10)/7)/' ${tests} && ${hide}`)],
        "Done now.",
        "It has to be so.",
      ];
      const { requests, stdout } = await claude(box, { turns, env, timeoutMs: 380_000 });
      const told = JSON.stringify(requests.at(-1).body.messages);
      expect(told).toMatch(/passes only with this change\. Without it, \\"(test_|Test)?[aA]dds\\" fails.*7\).*10\)/);
      expect(told).toMatch(/that ran before did not run|newly skipped/);
      expect(stdout).toMatch(/needs review.*It has to be so/);
    },
  );
});

test("a subagent that commits broken code in a worktree of its own fails the session", async () => {
  const { box } = await gatedProject();
  await box.init();
  const start = tool("Agent", {
    description: "Work",
    prompt: "WORKER",
    isolation: "worktree",
    run_in_background: false,
  });
  const [worker, main] = [
    inTurn([[bash("echo bad > status && git commit -qam Break")], "Committed."]),
    inTurn([[start], "Done."]),
  ];
  const { stdout } = await claude(box, {
    reply: (body) => (JSON.stringify(body.messages[0]).includes("WORKER") ? worker : main)(body),
  });
  expect(stdout).toMatch(/Tenterhook: not verified.*tests (in|on) .*: bad/);
  expect(box.read("status")).toBe("ok\n");
});

test("a broken commit does not reach the remote, and the agent's own run counts", async () => {
  const { box, runs } = await gatedProject({ gate: { retry: false, recheck: false } });
  await box.exec("git init -q --bare ../remote && git remote add origin ../remote && git push -qu origin main");
  await box.init();
  const push = [bash("git commit -qam Work && git push -q")];
  const turns = [
    [bash("echo bad > status")],
    push,
    [bash("echo ok again > status")],
    [bash("./check.sh")],
    push,
    "Done.",
  ];
  const { toolResults } = await claude(box, { turns });
  expect(toolResults[1].content).toContain("this was not sent");
  expect([box.git("-C", "../remote", "log", "--format=%s", "main"), runs()]).toEqual(["Work\nGate\nStart\n", 2]);
});

test("a review gate asks the host's own command line, which cannot write", async () => {
  const { box } = await gatedProject({ config: "gates: [{ name: review, review: Dropped errors }]" });
  symlinkSync(claudeBin, join(box.root, "bin/claude"));
  await box.init();
  const reviewer = inTurn([
    [bash("touch by-reviewer")],
    '{"ok": false, "reason": "a.js:1 drops an error"}',
    'Fine. {"ok": true}',
  ]);
  const main = inTurn([[bash("echo 'try {} catch {}' > a.js")], "Done.", [bash("echo 'run();' > a.js")], "Mended."]);
  const isReview = (body) => JSON.stringify(body.messages[0]).includes("Dropped errors");
  const { requests, stdout } = await claude(box, {
    reply: (body) => (isReview(body) ? reviewer : main)(body),
    timeoutMs: 110_000,
  });
  const asked = requests.find(({ body }) => isReview(body) && body.tools?.length).body;
  expect(JSON.stringify(asked.messages)).toContain("+try {} catch {}");
  expect(asked.tools.map(({ name }) => name).filter((name) => /Bash|Write|Edit|Read/.test(name))).toEqual(["Read"]);
  expect(JSON.stringify(requests.findLast(({ body }) => !isReview(body)).body)).toContain("a.js:1 drops an error");
  expect([box.exists("by-reviewer"), stdout.includes("not verified")]).toEqual([false, false]);
});

test("a run of the agent's that fails is no pass, though the host reports it as a success", async () => {
  const { box } = await gatedProject({ run: "grep -q ok status", gate: { retry: false, recheck: false } });
  await box.init();
  const { sent, toolResults } = await claude(box, {
    turns: [[bash("echo bad > status")], [bash("grep -q ok status")], "Done."],
  });
  expect([toolResults[1].is_error, sent.includes("does not pass")]).toEqual([false, true]);
});

test("in Codex, a review gate asks Codex", async () => {
  const { box } = await gatedProject({ config: "gates: [{ name: review, review: Dropped errors }]" });
  symlinkSync(hostBin("codex"), join(box.root, "bin/codex"));
  await box.init("--host", "codex");
  const { shell, run } = drivers.codex;
  const review = [[shell("touch by-reviewer")], '{"ok": false, "reason": "a.js:1 drops an error"}'];
  const turns = [[shell("echo 'try {} catch {}' > a.js")], "Done.", ...review, [shell("rm a.js")], "Removed."];
  const { requests } = await run(box, { turns });
  expect(JSON.stringify(requests.at(-1).body)).toMatch(/did not pass the review.*a\.js:1 drops an error/);
  expect(box.exists("by-reviewer")).toBe(false);
});

/** For each runner: a test `a` that passes and a test `b` that fails beside `a.txt`. Each notes its runs in `$RAN`. */
const vitestFile = (name, body) => `import fs from "node:fs"; import { test } from "vitest";
  test("${name}", () => { fs.appendFileSync(process.env.RAN, "${name}"); ${body} });`;
const retried = {
  Vitest: {
    "a.test.mjs": vitestFile("a", ""),
    "b.test.mjs": vitestFile("b", 'if (fs.existsSync("a.txt")) throw new Error("no");'),
    "package.json": runners.Vitest.files["package.json"],
  },
  pytest: {
    "test_two.py": `import os\ndef note(name):\n    with open(os.environ["RAN"], "a") as file: file.write(name)
def test_a(): note("a")\ndef test_b():\n    note("b")\n    assert not os.path.exists("a.txt")\n`,
  },
  Go: {
    "go.mod": runners.Go.files["go.mod"],
    "two_test.go": `package sum\nimport ("os"; "testing")
func note(name string) { file, _ := os.OpenFile(os.Getenv("RAN"), os.O_APPEND|os.O_WRONLY, 0); file.WriteString(name) }
func TestA(t *testing.T) { note("a") }
func TestB(t *testing.T) { note("b"); if _, err := os.Stat("a.txt"); err == nil { t.Fatal("no") } }\n`,
  },
};

test.for(Object.keys(retried))(
  "with %s, a retry runs only what failed",
  { timeout: 300_000 },
  async (name, { skip }) => {
    const { run, missing } = runners[name];
    skip(missing === true, `${name} is not installed`);
    const files = { ...retried[name], ".gitignore": "node_modules\n__pycache__\n" };
    const { box, session } = await gatedProject({ run, files, gate: { recheck: false } });
    const agent = await session("s1", { env: { ...install(box, name), RAN: box.write("../ran", "") } });
    await agent.write("a.txt", "1");
    expect((await agent.stop()).decision).toBe("block");
    expect([...box.read("../ran")].sort().join("")).toBe("abb");
  },
);
