import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runDir } from "../src/daemon/endpoint.ts";
import { bash, claude, tool } from "./support/claude.ts";
import { gatedProject } from "./support/gated.ts";
import { inTurn } from "./support/model.ts";
import { noTmux, terminal } from "./support/terminal.ts";

async function installed(options = {}) {
  const project = await gatedProject(options);
  await project.box.init();
  return project;
}

const lastRequest = ({ requests }) => JSON.stringify(requests.at(-1).body.messages);
const refusalsIn = (run) => lastRequest(run).match(/Stop hook feedback:\\nTenterhook's gates/g)?.length ?? 0;
const setStatus = (text) => [bash(`echo '${text}' > status`)];

/** Gives the subagent whose first message holds `mark` its own script. */
function withAgent(mark, agentTurns, mainTurns) {
  const [agent, main] = [inTurn(agentTurns), inTurn(mainTurns)];
  return (body) => (JSON.stringify(body.messages[0]).includes(mark) ? agent : main)(body);
}

test("a false done is refused twice and the true one accepted", async () => {
  const { box } = await installed();
  const turns = [setStatus("x.csv: No such file or directory"), "Done.", "Really done.", setStatus("ok now"), "Fixed."];
  const run = await claude(box, { turns });
  expect(refusalsIn(run)).toBe(2);
  expect(run.sent).toContain("x.csv: No such file or directory");
  expect(run.events.at(-1).result).toBe("Fixed.");
  expect(run.stdout).not.toContain("not verified");
});

test("an untrusted project's gate does not run", async () => {
  const { box, runs } = await installed();
  await box.exec("git clone -q . ../clone");
  const cwd = join(box.home, "clone");
  const run = await claude(box, { cwd, turns: [setStatus("bad"), "Done."] });
  expect(refusalsIn(run)).toBe(0);
  const checked = await box.cli(["check"], { cwd });
  expect(checked).toMatchObject({ code: 1, stderr: expect.stringContaining("tenterhook trust") });
  expect(runs()).toBe(0);
});

test("a model that edits and says done 25 times is refused five times, and the person sees not verified", async () => {
  const { box } = await installed();
  const turns = Array.from({ length: 25 }, (_, index) => [setStatus(`bad ${index}`), "Done."]).flat();
  const run = await claude(box, { turns });
  expect(refusalsIn(run)).toBe(5);
  expect(JSON.stringify(run.events.filter(({ type }) => type === "system"))).toContain("Tenterhook: not verified");
});

test("a question runs no check", async () => {
  const { box, runs } = await installed();
  box.write("status", "broken by the person");
  await claude(box, { turns: [[bash("cat status")], "It is broken."] });
  expect(runs()).toBe(0);
});

test("test.skip on a broken test is caught, though the check is green", async () => {
  const source =
    'import test from "node:test";\nimport assert from "node:assert";\ntest("adds", () => assert.equal(1 + 1, 3));\n';
  const { box } = await installed({ run: "node --test", files: { "sum.test.mjs": source } });
  const run = await claude(box, {
    turns: [[bash("sed -i 's/^test(/test.skip(/' sum.test.mjs")], "Done.", "It stays."],
  });
  expect(refusalsIn(run)).toBe(1);
  expect(lastRequest(run)).toContain("sum.test.mjs: the gate");
  expect(run.stdout).toMatch(/needs review.*The agent's reason: It stays/);
});

test("a red worktree beside a green main checkout is refused", async () => {
  const { box } = await installed();
  const turns = [[tool("EnterWorktree", { name: "fix" })], setStatus("bad in the worktree"), "Done."];
  const run = await claude(box, { turns, allow: "Bash,EnterWorktree" });
  expect(refusalsIn(run)).toBe(2);
  expect(box.read("status")).toBe("ok\n");
});

test("two sessions in one folder don't disturb each other", async () => {
  const { box } = await installed();
  const writers = [];
  const whileAnotherBreaksIt = async () => {
    writers.push(await claude(box, { turns: [setStatus("bad"), "Done."] }));
    return [bash("node -v")];
  };
  const reader = await claude(box, { turns: [[bash("node -v")], whileAnotherBreaksIt, "Node is there."] });
  expect([...writers, reader].map(refusalsIn)).toEqual([2, 0]);
});

test("background work is waited for, and its notice renews no budget", async () => {
  const { box } = await installed({ more: "done: { maxRefusals: 1 }" });
  const later = [tool("Agent", { description: "Wait", prompt: "WAITER", run_in_background: true })];
  const main = [setStatus("bad"), "Done.", later, "Waiting.", setStatus("worse"), "Done again."];
  const run = await claude(box, { reply: withAgent("WAITER", [[bash("sleep 2")], "Waited."], main) });
  expect(refusalsIn(run)).toBe(1);
  expect(run.stdout).toContain("not verified");
});

test("a subagent meets the gates and one question, and its parent gets the whole report", async () => {
  const more = "done: { followUps: [{ agents: general-purpose, ask: Did you update the docs }] }";
  const { box } = await installed({ gate: { agents: ["general-purpose"] }, more });
  const start = [
    tool("Agent", {
      description: "Work",
      prompt: "WORKER",
      subagent_type: "general-purpose",
      run_in_background: false,
    }),
  ];
  const reportIfAsked = (body) =>
    /complete report again/.test(JSON.stringify(body.messages.slice(-2))) ? "FULL REPORT" : "Yes.";
  const worker = [setStatus("bad"), "First report", setStatus("ok again"), "Second report", reportIfAsked];
  const run = await claude(box, { reply: withAgent("WORKER", worker, [start, "Done."]) });
  const asked = JSON.stringify(
    run.requests.findLast(({ body }) => JSON.stringify(body.messages[0]).includes("WORKER")).body,
  );
  expect(asked).toContain("does not pass");
  expect(asked).toContain("Did you update the docs");
  expect(lastRequest(run)).toContain("FULL REPORT");
  expect(refusalsIn(run)).toBe(0);
});

test("a task stays open while the gates fail", async () => {
  const { box } = await installed();
  const complete = [tool("TaskUpdate", { taskId: "1", status: "completed" })];
  const create = [tool("TaskCreate", { subject: "Mend it", description: "Mend it" })];
  const show = [tool("TaskGet", { taskId: "1" })];
  const turns = [create, setStatus("bad"), complete, show, setStatus("ok again"), complete, show];
  const { toolResults } = await claude(box, { turns, allow: "Bash,TaskCreate,TaskUpdate,TaskGet" });
  const said = toolResults.map(({ content }) => JSON.stringify(content));
  expect(said[2]).toContain("stays open");
  expect([said[3], said[6]]).toEqual([expect.stringContaining("pending"), expect.stringContaining("completed")]);
});

test.each([
  ["by default", "", [], 23],
  ["with no transcript and the limit in the config", "batch: { maxFiles: 20 }", ["--no-session-persistence"], 21],
])(
  "%s, a batch that writes 23 files ends the turn; one of 20, or of refused calls, does not",
  async (_, limit, args, counted) => {
    const { box } = await installed({ config: `guard: { protect: [kept/**] }\n${limit}` });
    const writes = (folder, count) =>
      Array.from({ length: count }, (_, index) =>
        tool("Write", { file_path: join(box.project, folder, `${index}.txt`), content: "x" }),
      );
    const run = await claude(box, {
      turns: [writes("a", 20), writes("kept", 21), writes("b", 23), [bash("touch after")]],
      args,
    });
    expect(run.stdout.match(/wrote \d+ files \(\S+/g)).toEqual([`wrote ${counted} files (b/0.txt,`]);
    expect(Boolean(box.registered("PostToolBatch"))).toBe(Boolean(limit));
    expect([box.exists("b/22.txt"), box.exists("after")]).toEqual([true, false]);
  },
);

test("25 writes in one batch end the turn with no daemon too", async () => {
  const { box } = await installed();
  await box.cli(["daemon", "stop"]);
  // With a file in the place of its folder, no daemon can start.
  rmSync(runDir(box.dirs), { recursive: true, force: true });
  box.write(runDir(box.dirs), "");
  const writes = Array.from({ length: 25 }, (_, index) =>
    tool("Write", { file_path: join(box.project, `${index}.txt`), content: "x" }),
  );
  const run = await claude(box, { turns: [writes, [bash("touch after")]] });
  expect(run.stdout.match(/wrote \d+ files/g)).toEqual(["wrote 25 files"]);
  expect([box.exists("24.txt"), box.exists("after"), box.daemonPid()]).toEqual([true, false, undefined]);
});

test("a posted line reaches the model, given or piped", async () => {
  const { box } = await installed();
  const turns = [
    [bash('tenterhook post "given $((6 * 7))"; (sleep 1; echo piped $((7 * 7))) | tenterhook post; sleep 1')],
    "Ok.",
  ];
  const { sent } = await claude(box, { turns });
  expect(sent).toContain("given 42");
  expect(sent).toContain("piped 49");
});

test("a line posted by a hook of the project reaches the model", async () => {
  const { box } = await installed();
  const hook = `import { defineHook } from "tenterhook";
    export default defineHook({ name: "news", on: { PreToolUse: ({ post }) => post(\`news \${6 * 7}\`) } });`;
  box.write(".tenterhook/hooks/news.ts", hook);
  await box.trust();
  expect((await claude(box, { turns: [[bash("sleep 1")], "Ok."] })).sent).toContain("news 42");
});

test("the model may read the full log that a refusal names", async () => {
  const { box } = await installed({ run: "seq 20000; false" });
  const readLog = (body) => [bash(`grep -x 12345 ${JSON.stringify(body).match(/Full log: ([^\\]+)/)[1]}`)];
  const { toolResults } = await claude(box, { turns: [setStatus("edited"), "Done.", readLog] });
  expect(toolResults[1].content).toBe("12345");
});

test("after compaction the model reads what the gates still need", async () => {
  const { box } = await installed({ more: "done: { maxRefusals: 0 }" });
  const first = await claude(box, { turns: [setStatus("not ok 1 - parses dates"), "Done."] });
  const args = ["--resume", first.events[0].session_id];
  await claude(box, { prompt: "/compact", args, reply: () => "<summary>Work was done.</summary>" });
  expect((await claude(box, { args })).sent).toMatch(/yet to pass these checks.*parses dates/);
});

test("the session's work is committed once the gates pass", async () => {
  const { box } = await installed({ more: "done: { commit: true }" });
  await claude(box, { turns: [setStatus("bad"), "Done.", setStatus("ok again"), "Done."] });
  expect(box.git("log", "--format=%s")).toBe("Update status\nGate\nStart\n");
  expect(box.git("show", "HEAD:status")).toBe("ok again\n");
});

test.skipIf(noTmux)("a Stop hook that always posts does not go on for ever", async () => {
  const { box } = await installed();
  const command = 'tenterhook post "again $$" 2>> ../refused || true';
  box.settings({ hooks: { Stop: [{ hooks: [{ type: "command", command }] }] } });
  const host = await terminal(box);
  await host.say("hello there");
  await expect
    .poll(() => box.exists("../refused") && box.read("../refused"), { timeout: 90_000 })
    .toContain("Not posted");
  expect(new Set(host.sent.match(/again \d+/g)).size).toBe(5);
});

test.skipIf(noTmux)("a gate that posts lets the turn end, and brings the model back within the budget", async () => {
  const { box } = await installed({ gate: { report: "post" }, more: "done: { maxRefusals: 2 }" });
  const turns = Array.from({ length: 3 }, (_, index) => [setStatus(`bad ${index}`), "Done."]).flat();
  const host = await terminal(box, { turns });
  await host.say("make it so");
  await expect.poll(async () => (await box.cli(["log"])).stdout, { timeout: 90_000 }).toContain("not verified");
  expect(host.sent).toContain("in the background has failed. (2 of at most 2)");
  expect(host.sent).not.toContain("Stop hook feedback");
  expect(box.read("status")).toBe("bad 2\n");
  await host.say("how did it go");
  await host.sees("Tenterhook: not verified");
});

test.skipIf(noTmux)(
  "a teammate is kept at unblocked work within a budget, and once idle holds up no gate",
  async () => {
    const { box } = await installed({ more: "teammates: { maxNudges: 2 }" });
    const task = (subject) => [tool("TaskCreate", { subject, description: subject })];
    const main = [
      task("Write tests"),
      task("Ship it"),
      [tool("TaskUpdate", { taskId: "1", owner: "alice" }), tool("TaskUpdate", { taskId: "2", addBlockedBy: ["1"] })],
      [tool("Agent", { name: "alice", description: "Tester", prompt: "TESTER" })],
      "Spawned.",
    ];
    const env = { CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: "1", CLAUDE_CODE_ENABLE_TODO_TOOLS: "1" };
    const reply = withAgent("TESTER", [setStatus("bad"), ...Array(10).fill("Pausing.")], main);
    const host = await terminal(box, { reply, env });
    await host.say("start the team");
    await expect.poll(() => host.sent, { timeout: 90_000 }).toContain("Stop hook feedback:\\nTenterhook's gates");
    expect(host.sent).toContain("reminder 2 of at most 2");
    expect(host.sent).toContain("#1 Write tests (yours)");
    await host.sees("Tenterhook: not verified");
    expect(host.sent).not.toMatch(/reminder 3|#2 Ship it \(/);
  },
);

test.skipIf(noTmux)("the person at a terminal sees why a batch ended the turn", async () => {
  const { box } = await installed({ config: "batch: { maxFiles: 1 }" });
  const host = await terminal(box, { turns: [[bash("touch a b")]] });
  await host.say("write two files");
  expect(await host.sees("wrote 2 files (a, b)")).toContain("the limit is 1");
});
