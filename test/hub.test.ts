import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { unfinishedRuns } from "../src/runs/record.ts";
import { sandbox, shellEvent } from "./support/box.ts";
import { bash, claude } from "./support/claude.ts";
import { modelFor, patiently, publishingBox, start } from "./support/held.ts";
import { addToken, clientOf, startServing } from "./support/hub.ts";
import { ntfyServer, ntfyTest, tap } from "./support/ntfy.ts";
import { freePort } from "./support/ports.ts";
import { hasPostgres, onPostgres, startPostgres } from "./support/postgres.ts";
import { receiver } from "./support/receiver.ts";
import { decisionRow, newCall } from "./support/rows.ts";

const holding = "approvals: { hold: [npm publish], wait: 10m }\n";
const refused = (words) => shellEvent(`rm -rf ~ ${words}`);
const prompt = { hook_event_name: "UserPromptSubmit", prompt: "a private prompt" };
const eventually = (check) => vi.waitFor(check, patiently);

/** A hub's own user, with a machine's and an approver's token. `replica()` starts one more server for it. */
async function team({ config = "", database = undefined } = {}) {
  const box = publishingBox(config);
  const tokens = {
    ci: await addToken(box, "ci", "machine", database),
    ana: await addToken(box, "ana", "approver", database),
  };
  async function replica(port = 0, flags = [], env = {}) {
    const server = await startServing(box, ["serve", "--port", String(port), ...flags], {
      TENTERHOOK_DATABASE: database,
      ...env,
    });
    onTestFinished(() => server.stop("SIGKILL"));
    const ana = clientOf(server.url, tokens.ana);
    const list = async (path) => (await ana(`/api/${path}`)).body;
    const held = () => vi.waitUntil(async () => (await list("approvals"))[0], patiently);
    return { ...server, port: new URL(server.url).port, ana, list, held };
  }
  return { box, tokens, replica };
}

async function connect(box, url, token) {
  expect(await box.cli(["connect", url], { stdin: `\ufeff${token}\r\n` })).toMatchObject({ code: 0 });
}

test("a connected machine reports, and its held call is released only by an approver of the hub", async () => {
  const { tokens, replica } = await team();
  const hub = await replica();
  const [machine, desk] = [publishingBox(holding), sandbox()];
  expect((await machine.cli(["connect", hub.url], { stdin: "thk_wrong" })).stderr).toContain("unknown or was revoked");
  await connect(machine, hub.url, tokens.ci);
  await connect(desk, hub.url, tokens.ana);
  expect(statSync(join(machine.dirs.state, "hub.json")).mode & 0o777).toBe(0o600);

  await machine.hook(prompt);
  await machine.hook(refused("--token=hunter2hunter2"));
  await eventually(async () => {
    expect(await desk.json(["ps"])).toMatchObject([{ machine: "ci", session: "s1", state: "working" }]);
    expect(await hub.list("decisions")).toMatchObject([{ machine: "ci", summary: "rm -rf ~ --token=***" }]);
  });
  expect(await machine.json(["ps"])).toMatchObject([{ machine: "", session: "s1" }]);

  const waiting = machine.hook(shellEvent("npm publish"));
  const { id } = await machine.held();
  for (const box of [machine, desk])
    expect(await box.json(["ps"])).toMatchObject([{ state: "waiting", detail: `approval ${id}: npm publish` }]);
  expect(await machine.cli(["approve", id])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("role approver"),
  });
  await machine.cli(["connect", "--leave"]);
  expect((await machine.cli(["approve", id])).stderr).toContain("There is no held call");
  expect((await desk.cli(["deny", id, "--reason", "Not on a Friday"])).code).toBe(0);
  expect(await waiting).toMatchObject({ verdict: "deny", stdout: expect.stringContaining("Not on a Friday") });
  expect((await desk.cli(["approve", id])).stderr).toContain("denied by ana");
  expect(await hub.list("audit")).not.toContain("a private prompt");
});

test("with the hub away, verdicts come, a held call stays held, and all arrives once when it is back", async () => {
  const { tokens, replica } = await team();
  const first = await replica(await freePort());
  const machine = publishingBox(holding);
  await connect(machine, first.url, tokens.ci);
  await first.stop();

  for (const name of ["a", "b"]) expect((await machine.hook(refused(name))).verdict).toBe("deny");
  await eventually(async () => expect((await machine.cli(["connect"])).stdout).toMatch(/reached.*events not sent/));
  expect(await machine.cli(["ps"])).toMatchObject({ code: 1, stderr: expect.stringContaining("not complete") });
  await machine.cli(["daemon", "stop"]);
  const waiting = machine.hook(shellEvent("npm publish"));
  await machine.hook(shellEvent("ls"));

  const hub = await replica(first.port);
  await hub.ana(`/api/approvals/${(await hub.held()).id}/approve`, {});
  expect((await waiting).verdict).toBe("allow");
  await eventually(async () => expect(await hub.list("decisions?verdict=deny")).toHaveLength(2));
});

test("a hub that hangs delays no verdict, and the held call is not let through", async () => {
  const silent = await receiver(() => new Promise(() => {}));
  const machine = publishingBox("approvals: { hold: [npm publish], wait: 1s }");
  const env = { TENTERHOOK_HUB_URL: silent.url, TENTERHOOK_HUB_TOKEN: "thk_any" };
  expect((await machine.hook(refused("a"), { env })).verdict).toBe("deny");
  expect((await machine.hook(shellEvent("npm publish"), { env })).verdict).toBe("deny");
});

test("when each first answer of the hub is lost, nothing is doubled and the approval is not lost", async () => {
  const { tokens, replica } = await team();
  const hub = await replica();
  const lost = new Set();
  const lossy = createServer((asked, answer) => {
    const { method, headers, url } = asked;
    const passed = request(hub.url + url, { method, headers }, (given) => {
      if (method === "GET" || lost.has(url)) return given.pipe(answer.writeHead(given.statusCode, given.headers));
      lost.add(url);
      answer.destroy();
    });
    asked.pipe(passed.on("error", () => answer.destroy()));
  });
  await once(lossy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void lossy.close().closeAllConnections());
  const machine = publishingBox(holding);
  await connect(machine, `http://127.0.0.1:${lossy.address().port}`, tokens.ci);

  const waiting = machine.hook(shellEvent("npm publish"));
  await hub.ana(`/api/approvals/${(await hub.held()).id}/approve`, {});
  expect((await waiting).verdict).toBe("allow");
  await eventually(async () => {
    expect((await machine.cli(["connect"])).stdout).not.toContain("not sent");
    expect(await hub.list("decisions")).toMatchObject([{ verdict: "allow" }]);
  });
  expect(await hub.list("approvals?all=true")).toHaveLength(1);
  expect([...lost]).toEqual(expect.arrayContaining(["/api/approvals", "/api/events", expect.stringMatching(/\/use$/)]));
});

test("two variables connect one job, and its token is written nowhere", async () => {
  const { tokens, replica } = await team();
  const hub = await replica();
  const machine = sandbox();
  const env = { TENTERHOOK_HUB_URL: hub.url, TENTERHOOK_HUB_TOKEN: tokens.ci };
  await machine.hook({ ...refused("a"), session_id: "job" }, { env });
  await eventually(async () => expect(await hub.list("decisions")).toHaveLength(1));

  await machine.hook({ ...refused("private"), session_id: "unconnected" });
  await machine.hook({ ...refused("b"), session_id: "job" }, { env });
  await eventually(async () =>
    expect(await hub.list("decisions")).toMatchObject([{ summary: "rm -rf ~ b" }, { summary: "rm -rf ~ a" }]),
  );
  await machine.cli(["daemon", "stop"]);
  for (const file of readdirSync(machine.home, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  ))
    expect(readFileSync(join(file.parentPath, file.name), "latin1"), file.name).not.toContain(tokens.ci);
  const halfSet = await machine.cli(["connect"], { env: { TENTERHOOK_HUB_URL: hub.url } });
  expect(halfSet).toMatchObject({ code: 1, stdout: expect.stringContaining("Only one of") });
});

for (const through of ["its public address", "ntfy's reply topic"]) {
  ntfyTest(`the button of a hub's notification approves through ${through}`, async () => {
    const ntfy = await ntfyServer();
    const { tokens, replica } = await team({ config: `notify: [{ ntfy: "${ntfy.url}" }]` });
    const port = await freePort();
    const hub = await replica(port, through.includes("public") ? ["--url", `http://127.0.0.1:${port}`] : []);
    const ci = clientOf(hub.url, tokens.ci);
    const { id } = (await ci("/api/approvals", newCall())).body;
    const message = await ntfy.message();
    expect(message.title).toContain("on ci");
    await tap(message, "Approve");
    expect((await ci(`/api/approvals/${id}?wait=50`)).body.state).toBe("approved");
  });
}

test("a schedule's agent reports to its hub as a machine, and is not given the database", async () => {
  const home = sandbox();
  const database = `sqlite:${home.root}/hub.db`;
  const { box, replica } = await team({ database });
  const schedule = {
    name: "often",
    cron: "*/2 * * * * *",
    dir: box.project,
    prompt: "go",
    flags: ["--allowedTools", "Bash"],
  };
  box.configure(JSON.stringify({ schedules: [schedule] }));
  const model = await modelFor([[bash('echo "[$TENTERHOOK_DATABASE]" > seen')], "Looked."]);
  const hub = await replica(0, [], model.env);
  await eventually(async () => expect((await hub.list("inbox")).at(-1)).toMatchObject({ result: "Looked." }));
  expect(box.read("seen")).toBe("[]\n");
  expect(await hub.stop()).toBe(0);
});

const withPostgres = (title, body) =>
  test.skipIf(!hasPostgres)(`${title}, on ${onPostgres}`, { timeout: 240_000 }, async () => {
    const postgres = await startPostgres();
    onTestFinished(postgres.remove);
    await body(postgres, await postgres.database());
  });

withPostgres("in the real host, a call held through one replica is approved through the other", async (_, database) => {
  const { tokens, replica } = await team({ database });
  const [one, other] = await Promise.all([replica(), replica()]);
  const machine = publishingBox(holding);
  await machine.init();
  await connect(machine, one.url, tokens.ci);
  const session = claude(machine, { turns: [[bash("npm publish")]] });
  const { id } = await other.held();
  expect(machine.published()).toEqual([]);
  await other.ana(`/api/approvals/${id}/approve`, {});
  await session;
  expect(machine.published()).toEqual(["publish"]);
});

withPostgres("a run loses nothing to a killed replica and a crashed database", async (postgres, database) => {
  const webhook = await receiver();
  const config = `notify: [{ webhook: "${webhook.url}" }]`;
  const { tokens, replica } = await team({ database, config });
  const [one, other] = await Promise.all([replica(await freePort()), replica()]);
  const machine = publishingBox(config);
  const model = await modelFor([[bash("npm publish")], "Released."]);
  const env = { ...model.env, TENTERHOOK_HUB_URL: one.url, TENTERHOOK_HUB_TOKEN: tokens.ci };
  const run = start(machine, ["run", "Release it", "--", "--allowedTools", "Bash"], env);
  const { id } = await other.held();
  await eventually(() =>
    expect([unfinishedRuns(machine.dirs)[0].parkedOn, webhook.requests[0]]).not.toContain(undefined),
  );

  const acknowledged = [];
  let reporting = true;
  const report = async ({ url }) => {
    while (reporting) {
      const data = decisionRow({ session: "steady" });
      const asked = clientOf(url, tokens.ci)("/api/events", { events: [{ kind: "decision", data }] });
      if ((await asked.catch(() => ({}))).status === 200) acknowledged.push(data.id);
      await new Promise((paced) => setTimeout(paced, 40));
    }
  };
  const reporters = Promise.all([report(one), report(other)]);
  const more = (count = acknowledged.length) => vi.waitUntil(() => acknowledged.length > count + 10, patiently);
  await more();
  await one.stop("SIGKILL");
  await more();
  await postgres.stop();
  expect((await other.ana("/healthz")).status).toBe(503);
  await postgres.start();
  await more();
  reporting = false;
  await reporters;

  expect(machine.published()).toEqual([]);
  expect((await other.ana(`/api/approvals/${id}/approve`, {})).status).toBe(200);
  await replica(one.port);
  await run.ended;
  expect(machine.published()).toEqual(["publish"]);
  expect(await other.list("inbox")).toMatchObject([
    { machine: "ci", result: "Released.", held: [{ decidedBy: "ana" }] },
  ]);
  const trail = await other.list("audit");
  expect(acknowledged.filter((decision) => !trail.includes(decision))).toEqual([]);
  await eventually(() => expect(webhook.requests.map(({ body }) => body.kind)).toEqual(["held", "result"]));
});

withPostgres("a replica hears of another's writes, also after the database's restart", async (postgres, database) => {
  const { tokens, replica } = await team({ database });
  const [one, other] = await Promise.all([replica(), replica()]);
  await postgres.stop();
  await postgres.start();
  const headers = { authorization: `Bearer ${tokens.ana}` };
  await eventually(async () => expect((await other.ana("/api/me")).status).toBe(200));
  const heard = [];
  const { body } = await fetch(`${other.url}/api/changes`, { headers });
  body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void heard.push(text) }))
    .catch(() => {});
  await eventually(async () => {
    await clientOf(one.url, tokens.ci)("/api/approvals", newCall());
    expect(heard.join()).toContain("held");
  });
});
