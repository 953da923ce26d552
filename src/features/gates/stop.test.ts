import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { gatedProject } from "../../../test/support/gated.ts";

describe("a stop", () => {
  test("is refused with the failing output until the check passes", async () => {
    const { box, session, runs } = await gatedProject();
    const agent = await session();
    await agent.write("status", "cat: fixture.csv: No such file or directory");
    const refused = await agent.stop();
    expect(refused.reason).toContain("fixture.csv: No such file or directory");
    expect(box.read(refused.reason.match(/Full log: (.+)/)[1])).toContain("fixture.csv");
    expect(await agent.state()).toMatchObject({ status: "refused", failing: [{ gate: "tests" }], files: ["status"] });
    await agent.write("status", "ok, mended");
    expect(await agent.stop()).toEqual({});
    expect(await agent.state()).toMatchObject({ status: "verified", failing: [] });
    // The failure, the retry, the starting tree and the pass.
    expect(runs()).toBe(4);
  });

  test("runs nothing after a question, whatever the person changed before or meanwhile", async () => {
    const { box, session, runs } = await gatedProject();
    box.write("status", "broken before");
    const agent = await session();
    expect(await agent.stop()).toEqual({});
    box.write("status", "broken between turns");
    await agent.prompt();
    await agent.shell("git status && cat status");
    box.write("status", "broken in the editor during the turn");
    expect(await agent.stop()).toEqual({});
    expect(runs()).toBe(0);
    expect(await agent.state()).toBeUndefined();
  });

  test("sees a change made by the shell and committed, and a deletion", async () => {
    const { session } = await gatedProject();
    const agent = await session();
    await agent.shell(`node -e 'fs.writeFileSync("status", "bad")' && git commit -qam Break`);
    expect((await agent.stop()).decision).toBe("block");
    const other = await session("s2");
    await other.shell("git rm -q status");
    expect((await other.stop()).decision).toBe("block");
  });

  test("remembers a pass by content, across commits and sessions", async () => {
    const { session, runs } = await gatedProject();
    const agent = await session();
    await agent.write("a.txt", "1");
    await agent.stop();
    await agent.prompt();
    await agent.shell("git add -A && git commit -qm A");
    await agent.stop();
    await agent.write("a.txt", "2");
    await agent.stop();
    const other = await session("s2");
    await other.write("a.txt", "1");
    await other.stop();
    expect(runs()).toBe(2);
    expect((await other.state()).status).toBe("verified");
  });

  test("does not take what the check itself writes for the agent's change", async () => {
    const { session, runs } = await gatedProject({ run: "date +%N > coverage.txt; ./check.sh" });
    const agent = await session();
    await agent.shell("touch a.txt");
    await agent.stop();
    await agent.prompt();
    await agent.shell("node -v");
    await agent.stop();
    expect(runs()).toBe(1);
    expect((await agent.state()).files).toEqual(["a.txt"]);
  });

  test.each([
    ["outside git", (box) => rmSync(join(box.project, ".git"), { recursive: true })],
    ["before the first commit", (box) => box.exec("rm -rf .git && git init -q")],
  ])("is judged %s", async (_, prepare) => {
    const { box, session, runs } = await gatedProject();
    await prepare(box);
    const agent = await session();
    expect(await agent.stop()).toEqual({});
    expect(runs()).toBe(0);
    await agent.write("status", "bad");
    expect((await agent.stop()).decision).toBe("block");
  });

  test("with no event before it counts what is not committed", async () => {
    const { box } = await gatedProject();
    expect((await box.hook({ hook_event_name: "Stop" })).stdout).toBe("");
    box.write("status", "bad");
    expect((await box.hook({ hook_event_name: "Stop", session_id: "a" })).verdict).toBe("block");
    expect((await box.hook({ hook_event_name: "Stop", session_id: "a" })).verdict).toBe("block");
  });

  test("with no gates still lists the files that the session changed", async () => {
    const { session } = await gatedProject({ config: "batch: { maxFiles: 20 }" });
    const agent = await session();
    await agent.write("a.txt", "1");
    expect(await agent.stop()).toEqual({});
    expect(await agent.state()).toMatchObject({ status: "unchecked", files: ["a.txt"] });
  });

  test("never comes after an interrupt, so the work is not verified until the session goes on", async () => {
    const { session } = await gatedProject();
    const agent = await session();
    await agent.write("status", "bad");
    await agent.send({ hook_event_name: "SessionEnd", reason: "other" });
    expect((await agent.state()).status).toBe("not verified");
    await agent.send({ hook_event_name: "SessionStart", source: "resume" });
    expect((await agent.stop()).decision).toBe("block");
  });
});

describe("the budget", () => {
  async function refusals(agent, stops, between = async () => {}) {
    const answers = [];
    for (let round = 0; round < stops; round++) {
      await agent.write("status", `bad ${Math.random()}`);
      answers.push(await agent.stop());
      await between(answers.at(-1));
    }
    return answers.filter(({ decision }) => decision).length;
  }

  test("is five refusals a prompt, and then the person is told", async () => {
    const { box, session, runs } = await gatedProject();
    const agent = await session();
    expect(await refusals(agent, 8)).toBe(5);
    expect((await agent.state()).status).toBe("not verified");
    expect((await box.cli(["log"])).stdout).toMatch(/not verified[\s\S]*tests: bad/);
    expect((await box.cli(["check"])).stdout).toContain("not verified (tests)");
    const before = runs();
    await agent.prompt("What went wrong?");
    expect(await agent.stop()).toEqual({});
    expect(runs()).toBe(before);
    expect((await agent.state()).status).toBe("not verified");
    expect(await refusals(agent, 1)).toBe(1);
  });

  test("ends after two refusals that brought no change", async () => {
    const { session } = await gatedProject();
    const agent = await session();
    await agent.write("status", "bad");
    const answers = [await agent.stop(), await agent.stop(), await agent.stop()];
    expect(answers.map(({ decision }) => decision)).toEqual(["block", "block", undefined]);
    expect(answers[2].systemMessage).toMatch(/not verified.*no change[\s\S]*tests: bad/);
  });

  test.each([
    ["a task's notice", () => "<task-notification>\n<task-id>1</task-id>\n</task-notification>"],
    ["the refusal itself", ({ reason }) => reason],
    ["the same prompt again", ({ reason }) => reason && "Do the work"],
  ])("is not renewed by %s", async (_, promptAfter) => {
    const { session } = await gatedProject();
    const agent = await session();
    expect(await refusals(agent, 7, async (answer) => promptAfter(answer) && agent.prompt(promptAfter(answer)))).toBe(
      5,
    );
  });

  test("can be set to none, which only reports", async () => {
    const { session } = await gatedProject({ more: "done: { maxRefusals: 0 }" });
    const agent = await session();
    await agent.write("status", "bad");
    expect(await agent.stop()).toEqual({ systemMessage: expect.stringContaining("not verified") });
  });
});

describe("fairness", () => {
  test("a failure that the starting tree has too is raised once, and a new one alone and every time", async () => {
    const { box, session } = await gatedProject();
    box.write("status", "not ok 1 - old parser (12ms)");
    const agent = await session();
    await agent.write("status", "not ok 1 - new lexer (3ms)\nnot ok 2 - old parser (9ms)");
    const { reason } = await agent.stop();
    expect(reason).toContain("new lexer");
    expect(reason).not.toContain("old parser");
    await agent.write("status", "# ran\nnot ok 2 - old parser (40ms)");
    expect((await agent.stop()).reason).toContain("already failing");
    expect(await agent.stop()).toEqual({ systemMessage: expect.stringMatching(/not verified.*already failing/) });
    await agent.prompt("And now this");
    await agent.write("b.txt", "still harmless");
    expect((await agent.stop()).decision).toBeUndefined();
  });

  test("an old failure is held against an agent that works on it, or that is asked to", async () => {
    const { session } = await gatedProject({ files: { status: "not ok 1 - old parser" } });
    const agent = await session();
    const attempt = async (text) => {
      await agent.write("parser.txt", text);
      return (await agent.stop()).decision;
    };
    expect([await attempt("1"), await attempt("2"), (await agent.stop()).decision]).toEqual([
      "block",
      "block",
      undefined,
    ]);
    expect((await agent.state()).status).toBe("not verified");
    await agent.prompt("Now fix the failing test");
    expect(await attempt("3")).toBe("block");
    await agent.write("status", "ok 1 - old parser");
    expect([await agent.stop(), (await agent.state()).status]).toEqual([{}, "verified"]);
  });

  test("a check that fails once and then passes refuses nothing, and is called flaky", async () => {
    const { session } = await gatedProject({ run: "test -e ../warm || { touch ../warm; echo timeout; exit 1; }" });
    const agent = await session();
    await agent.write("a.txt", "1");
    expect(await agent.stop()).toEqual({ systemMessage: expect.stringContaining("flaky") });
  });

  const task = (type, id = "t1") => ({
    background_tasks: [{ id, type, status: "running", description: "npm run dev" }],
  });

  test("the gates wait for background work", async () => {
    const { session, runs } = await gatedProject();
    const agent = await session();
    await agent.write("status", "bad");
    expect(await agent.stop(task("subagent"))).toEqual({});
    expect((await agent.state()).status).toBe("pending");
    expect(runs()).toBe(0);
    await agent.prompt("<task-notification>done</task-notification>");
    expect((await agent.stop()).decision).toBe("block");
  });

  test("but not for ever for a server that an earlier prompt started", async () => {
    const { session } = await gatedProject();
    const agent = await session();
    await agent.write("status", "bad");
    expect(await agent.stop(task("shell"))).toEqual({ systemMessage: expect.stringContaining("npm run dev") });
    await agent.prompt("Is it up?");
    expect((await agent.stop(task("shell"))).decision).toBeUndefined();
    await agent.prompt("Change the title");
    await agent.write("title", "new");
    expect((await agent.stop(task("shell"))).decision).toBe("block");
  });

  test("nor for a teammate that is idle", async () => {
    const { session } = await gatedProject();
    const agent = await session();
    const alice = agent.as("alice");
    await alice.write("status", "bad");
    expect(await agent.stop(task("teammate"))).toEqual({});
    await alice.send({ hook_event_name: "TeammateIdle", teammate_name: "alice", team_name: "team" });
    expect((await agent.stop(task("teammate"))).decision).toBe("block");
  });

  test("of two sessions in one folder, only the one that made a change answers for it", async () => {
    const { session } = await gatedProject();
    const [writer, runner, reader] = [await session("a"), await session("b"), await session("c")];
    await runner.shell("node -v");
    await reader.shell("ls");
    await writer.write("status", "bad");
    expect(await runner.stop()).toEqual({});
    expect(await reader.stop()).toEqual({});
    expect((await writer.stop()).decision).toBe("block");
  });
});

describe("worktrees", () => {
  test("a red one is refused beside a green main checkout, though the change is committed", async () => {
    const { box, session } = await gatedProject();
    const agent = await session("s1", { live: false });
    await box.exec("git worktree add -q ../wt && cd ../wt && echo bad > status && git commit -qam Break");
    expect(await agent.stop()).toEqual({});
    expect((await agent.stop({ cwd: join(box.home, "wt") })).decision).toBe("block");
  });

  test("one that the session edits from the main checkout is checked too, and one it only looks at is not", async () => {
    const { box, session } = await gatedProject();
    await box.exec("git worktree add -q ../wt && git worktree add -q ../theirs && echo bad > ../theirs/status");
    const agent = await session();
    await agent.shell("cat ../theirs/status");
    await agent.write("../wt/status", "bad");
    const { reason } = await agent.stop();
    expect(reason).toContain('"tests in ../wt"');
    expect(reason).not.toContain("theirs");
  });
});

test("after compaction the model is told what the gates still need, and the budget goes on", async () => {
  const { session } = await gatedProject();
  const agent = await session();
  const compact = () => agent.send({ hook_event_name: "SessionStart", source: "compact" });
  expect(JSON.stringify(await compact())).not.toContain("gates");
  await agent.write("status", "not ok 1 - parses dates");
  await agent.stop();
  expect((await compact()).hookSpecificOutput.additionalContext).toMatch(/check\.sh[\s\S]*parses dates[\s\S]*Full log/);
  expect((await agent.stop()).reason).toContain("2 of at most 5");
});
