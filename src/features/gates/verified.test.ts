import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { gatedProject } from "../../../test/support/gated.ts";

const breakOn = (branch) => `git checkout -qb ${branch} main && echo bad > status && git commit -qam Break`;

const submodule = `git init -q ../lib && echo ok > ../lib/state && git -C ../lib add . && git -C ../lib commit -qm Lib &&
    git -c protocol.file.allow=always submodule -q add ../lib && git config -f .gitmodules submodule.lib.ignore dirty && git commit -qam Lib`;

describe("every branch and worktree that a session leaves changed is checked", () => {
  test("a broken branch, after a switch back to main", async () => {
    const { box, session } = await gatedProject();
    const agent = await session();
    await agent.shell(`${breakOn("work")} && git checkout -q main`);
    expect((await agent.stop()).reason).toContain('"tests on branch work" does not pass');
    await agent.shell(
      "git checkout -q work && echo ok, mended > status && git commit -qam Mend && git checkout -q main",
    );
    expect(await agent.stop()).toEqual({});
    expect(await agent.state()).toMatchObject({ status: "verified", files: ["status"] });
    expect([box.git("status", "--short"), readdirSync(join(box.dirs.state, "copies"))]).toEqual(["", []]);
  });

  test("a broken branch, then a good one", async () => {
    const { session } = await gatedProject({ more: "done: { maxRefusals: 0 }" });
    const agent = await session();
    await agent.shell(breakOn("first"));
    await agent.shell("git checkout -qb second main && echo 1 > a.txt && git add . && git commit -qm Good");
    await agent.stop();
    expect(await agent.state()).toMatchObject({ status: "not verified", failing: [{ gate: "tests on branch first" }] });
  });

  test.each([
    ["is still there", "true"],
    ["is gone", "git worktree remove ../wt"],
    [
      "was merged, and is gone with its branch",
      "git merge -q agent && git worktree remove ../wt && git branch -qd agent",
    ],
  ])("a subagent's worktree that %s", async (_, afterwards) => {
    const { box, session } = await gatedProject();
    const agent = await session();
    box.git("worktree", "add", "-qb", "agent", "../wt");
    await agent.as("coder", "a1", join(box.home, "wt")).shell("echo bad > status && git commit -qam Break");
    await agent.shell(afterwards);
    expect((await agent.stop()).reason).toMatch(/does not pass: `\.\/check\.sh` exited with 1\.\nbad/);
  });
});

test("a branch is checked with its submodules, and in its copy where the gate names the project's folder", async () => {
  const { box, session } = await gatedProject();
  const run = `cd ${box.project} && grep -q ok lib/state && cd "$CLAUDE_PROJECT_DIR" && ${box.project}/check.sh`;
  await box.trust(`gates: [${JSON.stringify({ name: "tests", run })}]`);
  await box.exec(submodule);
  const agent = await session("s1", { env: { CLAUDE_PROJECT_DIR: box.project } });
  await agent.shell(`${breakOn("work")} && git checkout -q main`);
  expect((await agent.stop()).reason).toMatch(/"tests on branch work" does not pass.*\nbad/);
});

test("a stop inside a nested repository with a config of its own does not get past the outer gates", async () => {
  const { box, session } = await gatedProject();
  await box.exec("git init -q inner && mkdir inner/.tenterhook && echo inner > .git/info/exclude");
  const [agent, inside] = [await session(), { cwd: join(box.project, "inner") }];
  expect(await agent.stop(inside)).toEqual({});
  await agent.write("status", "bad");
  expect((await agent.stop(inside)).reason).toContain("Change back");
  expect((await agent.stop(inside)).systemMessage).toContain("not verified");
  expect((await agent.state()).status).toBe("not verified");
  expect((await agent.stop()).reason).toContain("does not pass");
});

test("the agent's own pass is not reused once an ignored file has changed, unless that is a log", async () => {
  const files = { ".gitignore": "local.json\n*.log\n", "local.json": "{}" };
  const { session, runs } = await gatedProject({ run: "./check.sh && test -e local.json", files });
  const agent = await session();
  for (const [then, verified] of [
    ["echo 1 > a.log", true],
    ["rm local.json", false],
  ]) {
    await agent.prompt(then);
    await agent.write("a.txt", then);
    await agent.shell("./check.sh && test -e local.json");
    await agent.shell(then);
    await agent.stop();
    expect([(await agent.state()).status === "verified", runs() === 1]).toEqual([verified, verified]);
  }
});

test("a gate that is not yet trusted leaves the session not verified", async () => {
  const { box, session } = await gatedProject();
  box.write(".tenterhook/config.yaml", 'gates: [{ name: tests, run: ./check.sh }, { name: lint, run: "false" }]');
  const agent = await session();
  await agent.write("a.txt", "1");
  expect(await agent.stop()).toEqual({ systemMessage: expect.stringMatching(/not verified[\s\S]*tenterhook trust/) });
  expect([(await agent.state()).status, (await box.cli(["check"])).code]).toEqual(["not verified", 1]);
});

describe("a pass belongs to its content", () => {
  test.each([
    [
      "an assume-unchanged file",
      "echo ok > state && git add . && git commit -qm State && git update-index --assume-unchanged state",
      "state",
      "echo bad > state",
    ],
    ["a submodule whose changes git is told to ignore", submodule, "lib/state", "echo bad > lib/state"],
    ["an env file", "echo ok > .env", ".env", "echo bad > .env"],
    [
      "its installed packages",
      "mkdir -p node_modules/a && echo ok > node_modules/a/state",
      "node_modules/a/state",
      "rm -rf node_modules",
    ],
  ])("and so to %s", async (_, setup, file, change) => {
    const files = { ".gitignore": "node_modules\n.env\n", "package.json": "{}", "package-lock.json": "{}" };
    const { box, session } = await gatedProject({ run: `grep -q ok ${file}`, files });
    await box.exec(setup);
    const agent = await session();
    await agent.write("a.txt", "1");
    expect(await agent.stop()).toEqual({});
    await agent.prompt("Go on");
    await agent.shell(change);
    expect((await agent.stop()).reason).toMatch(/does not pass(?![\s\S]*already failing)/);
  });

  test("so a file that the person saves during the check is checked too, and is not committed", async () => {
    const saves = 'test -e "$HOME/saved" || { touch "$HOME/saved"; echo "ok, half typ" > status; }';
    const { box, session, runs } = await gatedProject({
      run: `./check.sh && { ${saves}; }`,
      more: "done: { commit: true }",
    });
    const agent = await session();
    await agent.write("status", "ok, the agent's");
    expect((await agent.stop()).systemMessage).toContain("nothing was committed");
    expect([runs(), box.git("log", "--format=%s")]).toEqual([2, "Gate\nStart\n"]);
  });

  test("so a gate runs again on what another gate rewrote", async () => {
    const gates = [
      { name: "tests", run: './check.sh && touch "$HOME/checked"' },
      { name: "format", run: 'until test -e "$HOME/checked"; do sleep 0.1; done; echo bad > status' },
    ];
    const { session } = await gatedProject({ config: JSON.stringify({ gates }) });
    const agent = await session();
    await agent.write("status", "ok, as written");
    expect((await agent.stop()).reason).toContain('"tests" does not pass');
  });

  test("so files that never stop changing make no pass", async () => {
    const { session } = await gatedProject({ run: "echo more >> status" });
    const agent = await session();
    await agent.write("a.txt", "1");
    expect((await agent.stop()).reason).toContain("files kept changing under it: status");
  });
});

describe("a push", () => {
  async function withRemote(options) {
    const project = await gatedProject(options);
    await project.box.exec(
      "git init -q --bare ../remote && git remote add origin ../remote && git push -qu origin main",
    );
    return { ...project, pushed: () => project.box.git("-C", "../remote", "show", "main:status") };
  }

  test("of broken work is refused as a stop is, and then the person is asked", async () => {
    const { session, pushed, runs } = await withRemote({ more: "done: { maxRefusals: 1 }" });
    const agent = await session();
    await agent.write("status", "bad");
    const line = "git commit -qam Work && git push -q";
    expect(await agent.shell(line)).toMatchObject({
      decision: "deny",
      reason: expect.stringContaining("exited with 1"),
    });
    expect(await agent.shell("gh pr create --fill")).toMatchObject({
      decision: "ask",
      reason: expect.stringContaining("tests: bad"),
    });
    await agent.write("status", "ok, mended");
    await agent.shell(line);
    const before = runs();
    expect([pushed(), await agent.stop(), runs()]).toEqual(["ok, mended", {}, before]);
  });

  test("is checked under the limits that came with the prompt", async () => {
    const { box, session } = await gatedProject({ run: "{ umask; ulimit -n; } > ../limits; false" });
    const env = { TENTERHOOK_LIMITS: "0077\n321\n" };
    const agent = await session("s1", { env });
    await agent.write("a.txt", "1");
    const call = { hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "npm publish" } };
    await agent.send(call, { TENTERHOOK_LIMITS: "22" });
    expect(box.read("../limits")).toBe("0077\n321\n");
  });

  test("is judged by the commit that it sends, and not before that can be checked", async () => {
    const { session, pushed } = await withRemote();
    const agent = await session();
    expect((await agent.shell("git push -q")).code).toBe(0);
    expect((await agent.shell("echo bad > status && git commit -qam Work && git push")).reason).toContain(
      "a call of its own",
    );
    await agent.shell("echo bad > status && git commit -qam Work && echo ok, not committed > status");
    expect((await agent.shell("git push")).reason).toContain('"tests on branch main" does not pass');
    expect(pushed()).toBe("ok\n");
  });
});

describe("nobody waits", () => {
  test("for notes, or prose that nothing reads, though main is red", async () => {
    const { session, runs } = await gatedProject({ files: { status: "bad", "links.js": 'read("GUIDE.md");' } });
    const agent = await session();
    await agent.write("README.md", "# More");
    await agent.write(".tenterhook/memory/a.md", "A note.");
    expect([await agent.stop(), runs()]).toEqual([{}, 0]);
    await agent.write("GUIDE.md", "# Read by a test");
    expect((await agent.stop()).reason).toContain("already failing");
    expect([(await agent.stop()).decision, runs()]).toEqual([undefined, 3]);
  });

  test.each([
    ["./check.sh", 1],
    ["tenterhook check", 1],
    ["./check.sh || true", 2],
  ])("twice, when the agent has run `%s` itself", async (line, total) => {
    const { session, runs } = await gatedProject();
    const agent = await session();
    await agent.write("a.txt", "1");
    await agent.shell(line);
    expect([await agent.stop(), runs()]).toEqual([{}, total]);
    expect(await agent.state()).toMatchObject({ status: "verified", gates: [{ name: "tests", status: "pass" }] });
  });

  test("for the tests that passed, when a failure is tried again", async () => {
    const file = (name, body) => `import fs from "node:fs"; import test from "node:test";
      test("${name}", () => { if (process.cwd() === process.env.HOME + "/app") fs.appendFileSync("../ran", "${name} "); ${body} });`;
    const files = {
      "a.test.mjs": file("a", ""),
      "b.test.mjs": file("b", 'if (fs.existsSync("a.txt")) throw new Error("no");'),
    };
    const { box, session } = await gatedProject({ run: "node --test", files });
    const agent = await session();
    await agent.write("a.txt", "1");
    expect((await agent.stop()).decision).toBe("block");
    expect(box.read("../ran").trim().split(" ").sort()).toEqual(["a", "b", "b"]);
  });
});

describe("it is not the agent's", () => {
  test("what a pull brought in", async () => {
    const { box, session } = await gatedProject({ files: { "a.test.js": "old" } });
    await box.exec(
      "git clone -q . ../other && cd ../other && echo bad > status && git rm -q a.test.js && git commit -qam Theirs",
    );
    const agent = await session();
    await agent.shell("git pull -q ../other main");
    expect(await agent.stop()).toEqual({});
    await agent.write("a.txt", "1");
    expect((await agent.stop()).reason).toMatch(/already failing(?![\s\S]*weaken)/);
  });

  test("that a new worktree has nothing installed", async () => {
    const files = { ".gitignore": "node_modules\n", "node_modules/a/index.js": "" };
    const { box, session } = await gatedProject({ run: "node -r a -e 0", files });
    const agent = await session();
    await agent.shell("git worktree add -q ../wt");
    await agent.write("../wt/a.txt", "1");
    expect(await agent.stop({ cwd: join(box.home, "wt") })).toEqual({});
    expect([(await agent.state()).status, box.exists("../wt/node_modules")]).toEqual(["verified", false]);
  });
});

test("the old code is run from the copy, though an editable install names the project", async () => {
  const files = { ".gitignore": ".venv\n", ".venv/pyvenv.cfg": "", "python/status": "ok" };
  // As Python does, it looks in PYTHONPATH first.
  const run =
    "for folder in $PYTHONPATH $(cat .venv/lib/python3.12/site-packages/a.pth); do exec grep -q ok $folder/status; done";
  const { box, session } = await gatedProject({ run, files });
  box.write(".venv/lib/python3.12/site-packages/a.pth", `${box.project}/python\n`);
  const agent = await session();
  await agent.write("python/status", "bad");
  expect((await agent.stop()).reason).toMatch(/exited with 1\.\s+Fix the cause/);
});

test("a gate is given the changed files, as names and never as code", async () => {
  const { box, session } = await gatedProject({
    run: 'printf "%s\\n" "$@" > "$HOME/given"',
    gate: { paths: "*.js" },
    files: { "gone.js": "" },
  });
  const agent = await session();
  await agent.shell("rm gone.js; touch other.txt './-a $(b).js'");
  await agent.stop();
  expect(box.read("../given")).toBe("./-a $(b).js\n");
});

test("with the timeline off, the gates follow each call that can write", async () => {
  const { box, session, runs } = await gatedProject();
  box.write(join(box.dirs.config, "config.yaml"), "timeline: false");
  const agent = await session();
  expect([await agent.stop(), runs()]).toEqual([{}, 0]);
  await agent.write("status", "bad");
  expect((await agent.stop()).decision).toBe("block");
  await agent.write("check.sh", "exit 0");
  expect((await agent.stop()).reason).toContain("check.sh: ");
});

describe("a protected file that a program changes", () => {
  const sneaky = "node -e \"require('fs').writeFileSync(['schema', 'sql'].join('.'), 'new')\"";

  test.each([
    ["is put back", ({ agent }) => agent.shell("git checkout -q schema.sql")],
    ["is accepted", ({ box }) => box.cli(["check", "--accept"])],
  ])("is raised at once, and the session is not verified until it %s", async (_, settle) => {
    const { box, session } = await gatedProject({
      more: "guard: { protect: [schema.sql] }",
      files: { "schema.sql": "old" },
    });
    const agent = await session();
    const { after } = await agent.shell(sneaky);
    expect([after.hookSpecificOutput.additionalContext, after.systemMessage]).toEqual(
      Array(2).fill(expect.stringContaining("schema.sql")),
    );
    expect((await agent.stop()).reason).toContain("schema.sql: It is protected");
    expect((await agent.stop()).systemMessage).toContain("not verified");
    await settle({ agent, box });
    expect(await agent.stop()).toEqual({});
    expect((await agent.state()).status).toBe("verified");
  });

  test("is held with no gates too", async () => {
    const { session } = await gatedProject({
      config: "guard: { protect: [schema.sql] }",
      files: { "schema.sql": "old" },
    });
    const agent = await session();
    await agent.shell(sneaky);
    await agent.stop();
    await agent.stop();
    expect(await agent.state()).toMatchObject({ status: "not verified", failing: [{ gate: "policy.protect" }] });
  });
});
