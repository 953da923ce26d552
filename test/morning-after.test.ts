import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { unfinishedRuns } from "../src/runs/record.ts";
import { bash } from "./support/claude.ts";
import { modelFor, patiently, publishingBox, start } from "./support/held.ts";
import { addToken, clientOf, startServing } from "./support/hub.ts";
import { receiver } from "./support/receiver.ts";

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
    const ana = clientOf(hub.url, await addToken(server, "ana", "approver"));
    const model = await modelFor([
      [bash("echo one > a.txt")],
      "Go on?",
      [bash("echo two > b.txt")],
      "Go on?",
      "Went on.",
    ]);
    const env = {
      ...model.env,
      TENTERHOOK_HUB_URL: hub.url,
      TENTERHOOK_HUB_TOKEN: await addToken(server, "ci", "machine"),
    };

    const closed = await resultOf(startRun(box, env));
    expect((await ana("/api/inbox")).body).toMatchObject([{ diffstat: [{ path: "a.txt", added: 1 }] }]);
    expect((await ana(`/api/runs/${closed.id}/review`)).body).toMatchObject({ patches: [], steps: [] });
    expect(await ana(`/api/runs/${closed.id}/reply`, { text: "Yes" })).toMatchObject({
      status: 409,
      body: { error: expect.stringContaining("--allow-replies") },
    });

    box.configure("hub: { content: true }");
    const open = await resultOf(startRun(box, env, ["--allow-replies"]));
    expect((await ana(`/api/runs/${open.id}/review`)).body.patches).toMatchObject([
      { patch: expect.stringContaining("+two") },
    ]);
    await until(async () => (await ana(`/api/runs/${open.id}/reply`, { text: "Yes, from the hub" })).status === 200);
    await until(async () => (await ana(`/api/inbox?id=${open.id}`)).body[0].result === "Went on.");
    expect(model.sent()).toContain("Yes, from the hub");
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
