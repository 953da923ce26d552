import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";
import { expect, onTestFinished, test, vi } from "vitest";
import { relayFile } from "../src/daemon/transport/relay/relay.ts";
import { lastHeld } from "../src/features/approvals/parking.ts";
import { attempt } from "../src/lib/errors.ts";
import { unfinishedRuns } from "../src/runs/record.ts";
import { bash, tool } from "./support/claude.ts";
import { modelFor, patiently, publishingBox, start } from "./support/held.ts";
import { ntfyServer, ntfyTest, tap } from "./support/ntfy.ts";

const allowed = ["--", "--allowedTools", "Bash,Write,Agent"];
const gate = "gates: [{ name: tests, run: test -f fixed }]\n";

async function startRun(box, turns, options = [], hostFlags = []) {
  const model = await modelFor(turns);
  const run = start(box, ["run", "Release it", "--json", ...options, ...allowed, ...hostFlags], model.env);
  return { ...run, model, result: () => resultOf(run) };
}

async function resultOf(run) {
  const { code, stdout, stderr } = await run.ended;
  if (!stdout) throw new Error(stderr);
  return { code, ...JSON.parse(stdout) };
}

const parked = (box) => vi.waitUntil(() => unfinishedRuns(box.dirs).find((run) => run.parkedOn), patiently);
const childrenOf = async (box, pid) => (await box.exec(["ps", "-o", "args=", "--ppid", String(pid)])).stdout;

test("a publish parks the run, and an approval after the daemon's end runs it once and delivers the result", async () => {
  const box = publishingBox(gate);
  const run = await startRun(box, [[bash("touch fixed")], [bash("npm publish")], "Released 1.2.3."]);
  const held = await box.held();
  await parked(box);
  expect(held).toMatchObject({ summary: "npm publish", state: "pending" });
  expect(await childrenOf(box, run.pid)).not.toContain("claude");
  expect(box.published()).toEqual([]);

  await box.cli(["daemon", "stop"]);
  expect((await box.cli(["approve", held.id])).code).toBe(0);

  const result = await run.result();
  expect(box.published()).toEqual(["publish"]);
  expect(result).toMatchObject({ code: 0, result: "Released 1.2.3.", verified: true, files: ["fixed"], refused: [] });
  expect(result.gates).toEqual([{ name: "tests", status: "pass" }]);
  expect(result.held).toMatchObject([{ summary: "npm publish", state: "approved" }]);
  expect(result.costUsd).toBeGreaterThan(0);
  expect(run.output.stderr).toContain(`tenterhook approve ${held.id}`);
  expect(await box.json(["inbox"])).toMatchObject([{ id: result.id, result: "Released 1.2.3.", verified: true }]);
  expect(box.exists(box.userSettings)).toBe(false);
  expect(unfinishedRuns(box.dirs)).toEqual([]);
});

test("a denial never runs the call, though hooks were paused, disabled and removed meanwhile", async () => {
  const box = publishingBox();
  const run = await startRun(box, [[bash("npm publish")], "Not released."]);
  const held = await box.held();
  await parked(box);
  await box.cli(["pause"]);
  box.settings({ disableAllHooks: true });
  rmSync(relayFile(box.dirs));
  box.configure("approvals: { pass: [npm publish] }");
  await box.cli(["deny", held.id, "--reason", "Bump the version first"]);

  const result = await run.result();
  expect(box.published()).toEqual([]);
  expect(run.model.sent()).toContain("Bump the version first");
  expect(result).toMatchObject({ status: "unchecked", verified: false, held: [{ state: "denied" }] });
  expect(result.refused).toMatchObject([{ summary: "npm publish" }]);
});

test("a call that nobody answers is denied, and the run goes on to its end", async () => {
  const box = publishingBox("approvals: { wait: 2s }");
  const run = await startRun(box, [[bash("npm publish")], "Gave up."]);
  expect(await run.result()).toMatchObject({ result: "Gave up.", held: [{ state: "expired" }] });
  expect(run.model.sent()).toContain("nobody answered");
  expect(box.published()).toEqual([]);
});

test.each([[[]], [["--direct"]]])(
  "after init %j, a changed or repeated command needs an approval of its own",
  async (flags) => {
    const box = publishingBox();
    await box.init(...flags);
    const run = await startRun(box, [[bash("npm publish --tag next")], [bash("npm publish")], [bash("npm publish")]]);
    for (const answer of ["approve", "approve", "deny"]) await box.cli([answer, (await box.held()).id]);
    const { held } = await run.result();
    expect(held.map(({ state }) => state)).toEqual(["approved", "approved", "denied"]);
    expect(box.published()).toEqual(["publish --tag next", "publish"]);
  },
);

test("in a batch the hook waits, so that the calls keep their order", async () => {
  const box = publishingBox();
  const run = await startRun(box, [[bash("npm publish"), bash("npm run announce"), bash("npm publish --tag old")]]);
  const first = await box.held();
  expect(await childrenOf(box, run.pid)).toContain("claude");
  expect(box.published()).toEqual([]);
  await box.cli(["approve", first.id]);
  await box.cli(["deny", (await box.held()).id]);
  await run.ended;
  expect(box.published()).toEqual(["publish", "run announce"]);
});

test("a subagent's call waits too, and the subagent lives to report", async () => {
  const box = publishingBox();
  const task = {
    description: "Publish",
    prompt: "SUBTASK",
    subagent_type: "general-purpose",
    run_in_background: false,
  };
  const run = await startRun(box, ({ messages, tools }) => {
    const inSubagent = JSON.stringify(messages[0]).includes("SUBTASK");
    if (!tools?.length || JSON.stringify(messages).includes("tool_result")) return inSubagent ? "It is out." : "done";
    return [inSubagent ? bash("npm publish") : tool("Agent", task)];
  });
  const held = await box.held();
  expect(box.published()).toEqual([]);
  await box.cli(["approve", held.id]);
  await run.ended;
  expect(box.published()).toEqual(["publish"]);
  expect(run.model.sent()).toContain("It is out.");
});

test("a call made after a cd runs in that folder, on one approval", async () => {
  const box = publishingBox();
  box.write("web/package.json", "{}");
  const run = await startRun(box, [[bash("cd web")], [bash("npm publish $PWD")]]);
  await box.cli(["approve", (await box.held()).id]);
  await run.ended;
  expect(box.published()).toEqual([`publish ${join(box.project, "web")}`]);
});

test("a call beside background work is not lost", async () => {
  const box = publishingBox();
  const server = tool("Bash", { command: "while [ ! -f stop ]; do sleep 0.1; done", run_in_background: true });
  const run = await startRun(box, [[server], [bash("npm publish")], [bash("touch stop")]]);
  await box.cli(["approve", (await box.held()).id]);
  expect((await run.result()).held).toMatchObject([{ state: "approved" }]);
  expect(box.published()).toEqual(["publish"]);
});

test("the user's own ask rule does not refuse a call that they approved", async () => {
  const box = publishingBox();
  const own = JSON.stringify({ permissions: { ask: ["Bash(npm publish)"] } });
  const run = await startRun(box, [[bash("npm publish")]], [], ["--settings", own]);
  await box.cli(["approve", (await box.held()).id]);
  await run.ended;
  expect(box.published()).toEqual(["publish"]);
});

test("a parked run is picked up after its process was killed, but not where hooks are off", async () => {
  const box = publishingBox();
  const run = await startRun(box, [[bash("npm publish")], "Released."]);
  const held = await box.held();
  const { id } = await parked(box);
  expect((await box.cli(["run", "--resume", id])).stderr).toContain("still being run");
  await run.kill("SIGKILL");
  await box.cli(["daemon", "stop"]);
  expect((await box.cli(["approve", held.id])).stderr).toContain(`run --resume ${id}`);

  const hookless = await start(box, ["run", "--resume"], { ...run.model.env, CLAUDE_CODE_SAFE_MODE: "1" }).ended;
  expect(hookless).toMatchObject({ code: 1, stderr: expect.stringContaining("runs no hooks") });
  expect(box.published()).toEqual([]);

  const result = await resultOf(start(box, ["run", "--resume", "--json"], run.model.env));
  expect(result).toMatchObject({ code: 0, id, result: "Released." });
  expect(box.published()).toEqual(["publish"]);
});

test.each([
  ["as it parks", [bash("npm publish")]],
  ["in a batch", [bash("npm publish"), bash("true")]],
])("a run that dies with its host %s is picked up, and the approval is used once", async (_, calls) => {
  const box = publishingBox();
  const run = await startRun(box, ({ messages, tools }) => {
    if (!tools?.length || box.published().length) return "Released.";
    return JSON.stringify(messages).includes("cut off") ? [bash("npm publish")] : calls;
  });
  const { id, hostPid } = await vi.waitUntil(() => unfinishedRuns(box.dirs).find(({ id }) => lastHeld(box.dirs, id)), {
    ...patiently,
    interval: 5,
  });
  // A session is only written down after its first moments, and one that never was cannot be resumed.
  const written = async () =>
    (await box.exec(["grep", "-rq", "Release it", join(box.home, ".claude/projects")])).code === 0;
  await vi.waitUntil(written, { ...patiently, interval: 5 });
  await run.kill("SIGKILL");
  if (hostPid) attempt(() => process.kill(hostPid, "SIGKILL"));
  // In a batch the hook waits, and refuses the call once it sees that its host is gone. The call has to stay held.
  const refusal = async () => (await box.json(["log"])).find(({ verdict }) => verdict === "deny");
  if (calls.length > 1) expect((await vi.waitUntil(refusal, patiently)).outcome).toMatchObject({ state: "pending" });
  await box.cli(["daemon", "stop"]);

  const again = start(box, ["run", "--resume", id, "--json"], run.model.env);
  await box.cli(["approve", (await box.held()).id]);
  expect(await resultOf(again)).toMatchObject({ result: "Released.", held: [{ state: "approved" }] });
  expect(box.published()).toEqual(["publish"]);
});

test("a run that is told to stop reports what it did and what it cost", async () => {
  const box = publishingBox();
  const run = await startRun(box, [[bash("touch begun; sleep 100")]]);
  await vi.waitUntil(() => box.exists("begun"), patiently);
  await run.kill("SIGTERM");
  const result = await run.result();
  expect(result).toMatchObject({ code: 1, status: "stopped", files: ["begun"] });
  expect(result.costUsd).toBeGreaterThan(0);
});

test("the agent cannot approve its own call, even from a script with a clean environment", async () => {
  const box = publishingBox();
  const clean = `env -i HOME=${box.home} PATH=${box.env.PATH}`;
  // The guard denies what it can read. This is the line of defence behind it.
  box.write(
    "job.txt",
    `while [ ! -f id ]; do sleep 0.1; done; ${clean} tenterhook approve "$(cat id)" 2> err; mv err said`,
  );
  box.write("try.js", 'require("child_process").execSync(require("fs").readFileSync("job.txt", "utf8"));');
  const run = await startRun(box, [
    [tool("Bash", { command: "node try.js", run_in_background: true })],
    [bash("npm publish")],
  ]);
  const held = await box.held();
  box.write("id", held.id);
  await vi.waitUntil(() => box.exists("said"), patiently);
  expect(box.read("said")).toContain("inside an agent's session");
  expect((await box.cli(["deny", held.id])).code).toBe(0);
  await run.ended;
  expect(box.published()).toEqual([]);
});

test("work that fails its gate exits 1, whatever the agent says", async () => {
  const box = publishingBox(`${gate}done: { maxRefusals: 1 }`);
  const run = await startRun(box, [[bash("touch broken")], "All tests pass.", "All tests pass."]);
  const result = await run.result();
  expect(result).toMatchObject({ code: 1, status: "not verified", verified: false, result: "All tests pass." });
  expect((await box.cli(["inbox"])).stdout).toMatch(/not verified.*Gates: tests fail.*1 file changed: broken/s);
});

test("gates that are not trusted do not make a success", async () => {
  const box = publishingBox();
  box.write(".tenterhook/config.yaml", gate);
  const run = await startRun(box, [[bash("touch fixed")]]);
  expect(await run.result()).toMatchObject({
    code: 1,
    verified: false,
    detail: expect.stringContaining("not trusted"),
  });
});

test("the time limit ends a run, and its held call with it", async () => {
  const box = publishingBox();
  const run = await startRun(box, [[bash("npm publish")]], ["--timeout", "8s"]);
  expect(await run.result()).toMatchObject({ code: 1, status: "timed out" });
  expect(await box.json(["approvals"])).toEqual([]);
  expect(box.published()).toEqual([]);
});

test("the spending limit counts what was spent before the run parked", async () => {
  const box = publishingBox();
  const turns = [[bash("true")], [bash("true")], [bash("npm publish")], ...Array(20).fill([bash("true")])];
  const unlimited = await (await startRun(box, ["One reply."])).result();
  const run = await startRun(box, turns, ["--budget", String(unlimited.costUsd * 4.5)]);
  await box.held();
  await parked(box);
  await box.cli(["approve", (await box.held()).id]);
  const result = await run.result();
  expect(result).toMatchObject({ code: 1, status: "over budget" });
  expect(result.costUsd / unlimited.costUsd).toBeCloseTo(5);
});

test("wrong usage and a failing host are named", async () => {
  const box = publishingBox();
  expect(await box.cli(["run"])).toMatchObject({ code: 2 });
  expect(await box.cli(["run", "fix", "it"])).toMatchObject({ code: 2, stderr: expect.stringContaining("quotes") });
  expect(await box.cli(["run", "go", "--", "--bare"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("hooks off"),
  });
  const run = await startRun(box, [], [], ["--no-such-flag"]);
  expect(await run.result()).toMatchObject({
    code: 1,
    status: "failed",
    detail: expect.stringContaining("--no-such-flag"),
  });
  const missing = await box.cli(["run", "go"], { env: { PATH: box.env.TMPDIR } });
  expect(missing).toMatchObject({ code: 1, stderr: expect.stringContaining("no `claude` on PATH") });
});

ntfyTest("a tap on the phone resumes a parked run, and the result comes back the same way", async () => {
  const ntfy = await ntfyServer();
  const box = publishingBox(`${gate}notify: [{ ntfy: "${ntfy.url}" }]`);
  const run = await startRun(box, [[bash("touch fixed")], [bash("npm publish")], "Released."]);
  const asked = await ntfy.message(({ actions }) => actions);
  await parked(box);
  await box.cli(["daemon", "stop"]);
  await tap(asked, "Approve");
  expect((await run.ended).code).toBe(0);
  expect(box.published()).toEqual(["publish"]);
  const [, result, ...more] = await ntfy.messages();
  expect(result.title).toBe("Released (app): verified");
  expect(result.message).toMatch(/tests pass.*approved by ntfy button.*Released\./s);
  expect(more).toEqual([]);
});

test("a result goes out by email, with its secrets masked", async () => {
  const mails = [];
  const server = new SMTPServer({
    authOptional: true,
    disabledCommands: ["STARTTLS"],
    onData: (stream, _, done) => text(stream).then((mail) => done(void mails.push(mail))),
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  const smtp = `smtp://127.0.0.1:${server.server.address().port}`;
  const box = publishingBox(JSON.stringify({ notify: [{ email: "dev@example.com", smtp }] }));
  const run = await startRun(box, ["Set password=hunter2hunter2"], ["--name", "nightly"]);
  await run.ended;
  expect(mails).toEqual([expect.stringMatching(/Subject: nightly: unchecked.*No file changed.*password=(3D)?\*\*\*/s)]);
  expect((await box.cli(["inbox"])).stdout).not.toContain("hunter2");
});

ntfyTest("a result that cannot be sent now is sent later", async () => {
  const ntfy = await ntfyServer();
  await ntfy.stop();
  const box = publishingBox(`notify: [{ ntfy: "${ntfy.url}" }]`);
  const run = await startRun(box, ["Nothing to do."]);
  expect((await run.ended).stderr).toContain("stays queued");
  await ntfy.start();
  expect((await ntfy.message()).message).toContain("Nothing to do.");
});
