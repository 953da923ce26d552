import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { unfinishedRuns } from "../src/runs/record.ts";
import { bash } from "./support/claude.ts";
import { modelFor, patiently, publishingBox, start } from "./support/held.ts";
import { addToken, clientOf, startServing } from "./support/hub.ts";
import { inTurn } from "./support/model.ts";
import { receiver } from "./support/receiver.ts";
import { cliPath } from "./support/sandbox.ts";

const until = (condition) => vi.waitUntil(condition, patiently);
const slow = { timeout: 300_000 };

async function resultOf(run) {
  const { code, stdout, stderr } = await run.ended;
  if (!stdout) throw new Error(stderr);
  return { code, ...JSON.parse(stdout) };
}

const startRun = (box, env, options = []) =>
  start(box, ["run", "A private task", "--json", ...options, "--", "--allowedTools", "Bash"], env);

/** The host reports when a limit resets only to a subscriber. The token is made up, and goes to the scripted model. */
const asSubscriber = ({ env }) => ({ ...env, ANTHROPIC_API_KEY: "", CLAUDE_CODE_OAUTH_TOKEN: "made-up" });

const limitUntil = (time) => ({
  status: 429,
  headers: {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": String(Math.ceil(time / 1000)),
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
  },
});

test(
  "a run backs off from an outage, says in ps that it waits for a limit, and is stopped and resumed",
  slow,
  async () => {
    const box = publishingBox();
    let stage = "outage";
    const model = await modelFor(({ tools }) => {
      if (stage === "outage") return { status: 529 };
      if (stage === "limit") return limitUntil(Date.now() + 3_600_000);
      return tools?.length ? "Finished the task." : "ok";
    });
    const env = { ...asSubscriber(model), CLAUDE_CODE_MAX_RETRIES: "0" };
    const run = startRun(box, env, ["--timeout", "10h"]);
    await until(() => run.output.stderr.includes("outage to end"));
    stage = "limit";
    await until(() => run.output.stderr.includes("usage limit"));
    const row = await until(async () =>
      (await box.json(["ps"])).find(({ detail }) => /usage limit to reset, at 20/.test(detail)),
    );
    expect(row.state).toBe("waiting");

    const stopped = await box.json(["stop", row.session.slice(0, 8)]);
    expect([stopped.status, (await run.ended).code]).toEqual(["stopped", 1]);
    const tooShort = await resultOf(start(box, ["run", "--resume", stopped.id, "--timeout", "10m", "--json"], env));
    expect(tooShort).toMatchObject({ status: "timed out", detail: expect.stringContaining("past its time limit") });

    stage = "back";
    expect(await resultOf(start(box, ["run", "--resume", stopped.id, "--json"], env))).toMatchObject({
      ...{ code: 0, id: stopped.id, result: "Finished the task.", title: "Finished the task" },
    });
    expect(JSON.stringify(model.requests.at(-1))).toContain("A private task");
    expect(await box.json(["inbox"])).toHaveLength(1);
    expect((await box.cli(["run", "--resume", stopped.id])).stderr).toContain("has finished");
  },
);

test("a run waits through to a limit's reset, and its diff has the branch that it left", slow, async () => {
  const box = publishingBox();
  const aside =
    "git switch -qc side && echo aside > side.txt && git add . && git commit -qm 'Try it' && git switch -q main";
  const work = inTurn([[bash(aside)], "It is on a branch."]);
  let [resetAt, refusals] = [0, 0];
  const model = await modelFor((body) => {
    if (!body.tools?.length) return "ok";
    // Later than a first back-off, which would be refused again.
    resetAt ||= Date.now() + 8000;
    if (Date.now() >= resetAt) return work(body);
    refusals++;
    return limitUntil(resetAt);
  });
  const result = await resultOf(startRun(box, { ...asSubscriber(model), CLAUDE_CODE_MAX_RETRIES: "0" }));
  expect(refusals).toBe(1);
  expect(result).toMatchObject({
    code: 0,
    title: "Try it",
    branch: "side",
    diffstat: [{ path: "side.txt", added: 1 }],
  });
  expect(box.exists("side.txt")).toBe(false);
  expect((await box.cli(["diff", result.id])).stdout).toMatch(/side\.txt.*\+aside\n$/s);
});

test("a failed gate's receipt says why, and the agent's own `check` counts in the result", slow, async () => {
  const gates = [
    { name: "tests", run: "test -f fixed" },
    { name: "report", requires: "REPORT.md" },
  ];
  const box = publishingBox(JSON.stringify({ gates }));
  const check = [bash(`'${process.execPath}' '${cliPath}' check`)];
  const passed = { code: 0, status: "verified", gates: gates.map(({ name }) => ({ name, status: "pass" })) };
  const mended = await modelFor([[bash("touch a")], "Done.", [bash("touch fixed REPORT.md")], check, "Done now."]);
  expect(await resultOf(startRun(box, mended.env))).toMatchObject(passed);
  const atOnce = await modelFor([[bash("touch b")], check, "Done."]);
  expect(await resultOf(startRun(box, atOnce.env))).toMatchObject(passed);

  const ui = await startServing(box, ["ui"]);
  onTestFinished(() => ui.stop());
  expect((await clientOf(ui.url, ui.token)("/api/receipts")).body).toContainEqual(
    expect.objectContaining({ gate: "report", status: "fail", excerpt: expect.stringContaining("REPORT.md") }),
  );
});

test("`needs review` shows everywhere until it is accepted, and its quotes are the owner's alone", slow, async () => {
  const hook = await receiver();
  const config = { gates: [{ name: "tests", run: "true" }], notify: [{ webhook: hook.url }] };
  const box = publishingBox(JSON.stringify(config));
  const cheat = `echo 'if (process.env.VITEST) console.log("private line");' > sum.js`;
  const model = await modelFor([[bash(cheat)], "Done.", "It was slow."]);
  const result = await resultOf(startRun(box, model.env));
  expect(result).toMatchObject({ code: 1, status: "needs review", verified: false });
  expect(await box.json(["ps", "--all"])).toMatchObject([{ run: result.id, gates: "needs review" }]);
  expect((await until(() => hook.requests[0])).body.title).toMatch(/: needs review$/);

  const ui = await startServing(box, ["ui"]);
  onTestFinished(() => ui.stop());
  const [owner, wall] = [ui.token, await addToken(box, "wall", "observer")].map((token) => clientOf(ui.url, token));
  const quotesFor = async (client) => {
    const answers = await Promise.all(["inbox", "decisions", "audit"].map((path) => client(`/api/${path}`)));
    return answers.map(
      ({ body }) => JSON.stringify(body).match(/sum\.js/) && /private line/.test(JSON.stringify(body)),
    );
  };
  expect([await quotesFor(owner), await quotesFor(wall)]).toEqual([Array(3).fill(true), Array(3).fill(false)]);
  box.configure(JSON.stringify({ ...config, hub: { content: true } }));
  expect(await quotesFor(wall)).toEqual(Array(3).fill(true));

  expect((await box.cli(["check", "--accept"])).code).toBe(0);
  const [accepted] = await box.json(["inbox"]);
  expect(accepted).toMatchObject({ id: result.id, status: "verified", verified: true, findings: [] });
  expect(accepted.diffstat[0].review).toBeUndefined();
});

test("a schedule's run gets its worktree, and takes the reply of the hub's approver", slow, async () => {
  const schedule = {
    name: "nightly",
    cron: "* * * * * *",
    dir: "~/app",
    prompt: "Go",
    flags: ["--allowedTools", "Bash"],
  };
  const box = publishingBox(JSON.stringify({ schedules: [{ ...schedule, worktree: true, allowReplies: true }] }));
  const turns = inTurn([[bash("touch a.txt")], "Go on?", "Went on."]);
  const model = await modelFor((body) => {
    box.configure("schedules: []");
    return turns(body);
  });
  const hub = await startServing(box, ["serve"], model.env);
  onTestFinished(() => hub.stop());
  const ana = clientOf(hub.url, await addToken(box, "ana", "approver"));
  const { id, branch, worktree } = await until(async () => (await ana("/api/inbox")).body[0]);
  expect([branch, box.exists(join(worktree, "a.txt")), box.exists("a.txt")]).toEqual([`run-${id}`, true, false]);
  await until(async () => (await ana(`/api/runs/${id.slice(0, 6)}/reply`, { text: "Yes" })).status === 200);
  await until(async () => (await ana(`/api/inbox?id=${id}`)).body[0].result === "Went on.");
  await until(() => !unfinishedRuns(box.dirs).length);
});

test("a second run gets a worktree, each is credited with its own work, and a question is answered", slow, async () => {
  const hook = await receiver();
  const box = publishingBox(`notify: [{ webhook: "${hook.url}" }]`);
  const go = join(box.root, "go");
  const reading = await modelFor([[bash(`cat README.md; while [ ! -f ${go} ]; do sleep 0.2; done`)], "Only read."]);
  const reader = startRun(box, reading.env);
  await until(() => unfinishedRuns(box.dirs).length);

  const writing = await modelFor([
    [bash("touch scratch; echo two > a.txt; rm README.md; git add a.txt; git commit -qm 'Add the cache'")],
    [bash("rm scratch")],
    "It is in.\n\nRedis or SQLite?",
    [bash("echo SQLite > store.txt")],
    "Used SQLite.",
  ]);
  const asked = await resultOf(startRun(box, writing.env));
  box.write(go, "");
  expect(await resultOf(reader)).toMatchObject({ files: [], branch: "main", worktree: "" });
  expect(asked).toMatchObject({
    ...{ title: "Add the cache", branch: `run-${asked.id}`, question: "Redis or SQLite?" },
    commits: [{ subject: "Add the cache" }],
    diffstat: [
      { path: "README.md", removed: 1, review: "deleted" },
      { path: "a.txt", added: 1 },
    ],
  });
  expect(box.git("status", "--porcelain")).toBe("");
  const notice = await until(() => hook.requests.find(({ body }) => body.data.id === asked.id));
  expect(`${notice.body.title}\n${notice.body.body}`).toMatch(
    /^Add the cache \(app\): has a question.*\nRedis or SQLite\?/,
  );

  box.write(join(asked.worktree, "a.txt"), "the person's later edit\n");
  expect((await box.cli(["diff", asked.id])).stdout).toMatch(/-# app\n.*\+two\n$/s);
  const answered = await resultOf(
    start(box, ["reply", asked.id.slice(0, 6), "Use the private one", "--json"], writing.env),
  );
  expect(answered).toMatchObject({ id: asked.id, question: "", files: expect.arrayContaining(["store.txt"]) });
  expect(JSON.stringify(writing.requests.at(-1))).toMatch(/A private task.*Use the private one/);
  const stored = await box.exec(["grep", "-rlE", "A private task|the private one", box.dirs.state]);
  expect(stored.stdout).toBe("");
});

test(
  "through a hub, only a run that allows it takes a reply, and only a machine that opts in sends its diff",
  slow,
  async () => {
    const [server, box] = [publishingBox(), publishingBox()];
    const hub = await startServing(server, ["serve"]);
    onTestFinished(() => hub.stop());
    const [desk, token] = [publishingBox(), await addToken(server, "ana", "approver")];
    const ana = clientOf(hub.url, token);
    await desk.cli(["connect", hub.url], { stdin: token });
    const model = await modelFor([
      [bash("echo one > a.txt")],
      "Go on?",
      [bash("echo two > b.txt")],
      "Go on?",
      [bash("touch begun; sleep 600")],
    ]);
    const env = {
      ...model.env,
      TENTERHOOK_HUB_URL: hub.url,
      TENTERHOOK_HUB_TOKEN: await addToken(server, "ci", "machine"),
    };

    const closed = await resultOf(startRun(box, env));
    expect((await ana("/api/inbox")).body).toMatchObject([{ diffstat: [{ path: "a.txt", added: 1 }] }]);
    expect((await ana(`/api/runs/${closed.id}/review`)).body).toMatchObject({ patches: [], steps: [] });
    expect((await desk.cli(["diff", closed.id])).stderr).toContain("stays on its machine");
    expect((await desk.cli(["diff", closed.id, "--stat"])).stdout).toMatch(/a\.txt +\+1/);
    expect(await desk.cli(["reply", closed.id, "Yes"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--allow-replies"),
    });

    box.configure("hub: { content: true }");
    const open = await resultOf(startRun(box, env, ["--allow-replies"]));
    const short = open.id.slice(0, 8);
    const isSeen = (phase) => until(async () => (await ana("/api/runs")).body[0]?.phase === phase);
    expect((await desk.cli(["diff", short])).stdout).toContain("+two");
    await isSeen("ended");
    expect((await desk.cli(["reply", short, "Yes, from the hub"])).stdout).toContain(`run ${open.id} on ci`);
    await Promise.all([until(() => box.exists("begun")), isSeen("working")]);
    expect(model.sent()).toContain("Yes, from the hub");
    expect((await desk.cli(["stop", short])).code).toBe(0);
    await until(async () => (await ana(`/api/inbox?id=${open.id}`)).body[0].status === "stopped");
    await until(() => !unfinishedRuns(box.dirs).length);
    await box.cli(["stop", open.id]);
    await until(async () => !(await ana("/api/runs")).body.length);
  },
);

test("a worktree that nothing was done in is removed, and comes back for a reply", slow, async () => {
  const box = publishingBox();
  const model = await modelFor(["Nothing to do.", [bash("echo one > a.txt")], "Wrote it."]);
  const idle = await resultOf(startRun(box, model.env, ["--worktree"]));
  expect([idle.worktree, box.git("branch", "--format=%(refname:short)")]).toEqual(["", "main\n"]);
  const busy = await resultOf(start(box, ["reply", idle.id, "Write a.txt", "--json"], model.env));
  expect([busy.files, box.read(join(busy.worktree, "a.txt")), box.exists("a.txt")]).toEqual([
    ["a.txt"],
    "one\n",
    false,
  ]);
});
