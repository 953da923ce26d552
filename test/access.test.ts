import { expect, onTestFinished, test, vi } from "vitest";
import { sandbox, shellEvent } from "./support/box.ts";
import { patiently, publishingBox } from "./support/held.ts";
import { addToken, clientOf, startServing } from "./support/hub.ts";
import { mailbox } from "./support/mailbox.ts";
import { ntfyServer, ntfyTest } from "./support/ntfy.ts";
import { freePort } from "./support/ports.ts";
import { hasPostgres, onPostgres, startPostgres } from "./support/postgres.ts";
import { receiver } from "./support/receiver.ts";
import { newCall } from "./support/rows.ts";

const until = (condition) => vi.waitUntil(condition, patiently);

async function serving(box, args, env = {}) {
  const server = await startServing(box, args, env);
  onTestFinished(() => server.stop());
  return server;
}

async function hubWith(notify, env = {}) {
  const box = publishingBox(JSON.stringify({ notify }));
  const port = await freePort();
  const hub = await serving(box, ["serve", "--port", String(port), "--url", `http://127.0.0.1:${port}`], env);
  const token = await addToken(box, "ci", "machine", env.TENTERHOOK_DATABASE);
  const ci = clientOf(hub.url, token);
  return {
    ...{ box, hub, ci, token },
    hold: async () => (await ci("/api/approvals", newCall())).body.id,
    read: async (id) => (await ci(`/api/approvals/${id}`)).body,
  };
}

const post = (url) => fetch(url, { method: "POST" });

test("a new token signs out of a page that is already served", async () => {
  const box = sandbox();
  const ui = await serving(box, ["ui"]);
  const { stderr } = await box.cli(["ui", "--new-token", "--port", new URL(ui.url).port]);
  expect((await clientOf(ui.url, ui.token)("/api/approvals")).status).toBe(401);
  expect((await clientOf(ui.url, stderr.match(/#token=(\w+)/)[1])("/api/approvals")).status).toBe(200);
});

test("Slack's and email's links work as sent, and a personal one names its reader", async () => {
  const [slack, mail] = [await receiver(), await mailbox()];
  const { hold, read } = await hubWith([{ slack: slack.url }, { email: "ana@example.com", smtp: mail.smtp }]);

  const first = await hold();
  const blocks = JSON.stringify((await until(() => slack.requests[0])).body.blocks);
  const [, deny] = blocks.match(/<([^<|]+)\|Deny>/);
  expect(await (await fetch(deny)).text()).toContain("Deny this call?");
  await post(deny);
  expect(await read(first)).toMatchObject({ state: "denied", decidedBy: "a notification's link" });

  const second = await hold();
  const [, approve] = (await until(() => mail.texts.find((text) => text.includes(second)))).match(/^Approve: (\S+)/m);
  expect(await (await fetch(approve)).text()).toContain("You answer as ana@example.com");
  expect((await post(approve.replace(/\.\w+$/, `.${Buffer.from("bo").toString("hex")}`))).status).toBe(404);
  await post(approve);
  expect(await read(second)).toMatchObject({ state: "approved", decidedBy: "ana@example.com" });
});

test("a revocation is explained, voids open links, and sends new ones to the other approvers alone", async () => {
  const [ana, bo, shared] = [await receiver(), await receiver(), await receiver()];
  const { box, hub, hold, read } = await hubWith([
    { webhook: ana.url, approver: "ana" },
    { webhook: bo.url, approver: "bo" },
    { webhook: shared.url },
  ]);
  const token = await addToken(box, "ana", "approver");
  const id = await hold();
  const approveLink = async ({ requests }, index) => (await until(() => requests[index])).body.actions[0].url;
  const sent = await Promise.all([approveLink(ana, 0), approveLink(shared, 0), approveLink(bo, 0)]);

  await box.cli(["token", "revoke", "ana"]);
  expect((await clientOf(hub.url, token)("/api/me")).body.error).toMatch(/"ana" was revoked on 20/);
  for (const link of sent) expect(await (await post(link)).text()).toContain("token was revoked");
  expect((await until(() => shared.requests[1])).body).toMatchObject({ title: expect.stringContaining("do not work") });
  await post(await approveLink(bo, 1));
  expect(await read(id)).toMatchObject({ state: "approved", decidedBy: "bo" });
  await hold();
  await approveLink(bo, 2);
  expect(ana.requests).toHaveLength(1);
});

test("revoking a machine closes its calls, and token add names its database", async () => {
  const { box, hub, hold } = await hubWith([]);
  const added = await box.cli(["token", "add", "ana", "--role", "approver"]);
  expect(added.stderr).toContain(`${box.dirs.state}/tenterhook.db`);
  const id = await hold();
  await box.cli(["token", "revoke", "ci"]);
  expect(await clientOf(hub.url, added.stdout.trim())(`/api/approvals/${id}/approve`, {})).toMatchObject({
    status: 409,
    body: { error: expect.stringContaining("withdrawn") },
  });
});

test("a hub's failing notifier shows in its log and metrics, and in a machine's doctor", async () => {
  const broken = await receiver(() => 500);
  const { box, hub, hold, token } = await hubWith([{ webhook: broken.url }]);
  await hold();
  await until(() => /webhook at .* are failing: it answered 500/.test(hub.log()));
  const wall = clientOf(hub.url, await addToken(box, "wall", "observer"));
  expect((await wall("/metrics")).body).toContain("tenterhook_notifier_problems 1");
  const env = { TENTERHOOK_HUB_URL: hub.url, TENTERHOOK_HUB_TOKEN: token };
  expect((await sandbox().cli(["doctor"], { env })).stdout).toMatch(/warning +hub .*are failing/);
});

ntfyTest("a reply topic that the reader may not read is reported, and `notify` tries the round trip", async () => {
  const ntfy = await ntfyServer({ locked: true });
  await ntfy.admin("user", "add", "agent");
  await ntfy.admin("access", "agent", "agents", "read-write");
  const added = await ntfy.admin("token", "add", "agent");
  const [token] = `${added.stdout}${added.stderr}`.match(/tk_\w+/);
  const box = publishingBox(
    JSON.stringify({ approvals: { hold: "npm publish" }, notify: [{ ntfy: ntfy.url, token }] }),
  );
  const tried = async () => {
    const { code, stdout } = await box.cli(["notify"]);
    return `${code} ${stdout}`;
  };
  expect(await tried()).toMatch(/^1 .*403 to a tap/s);
  await ntfy.admin("access", "everyone", "agents-answers", "write-only");
  expect(await tried()).toMatch(/^1 .*403 to the reader.*read-only/s);
  expect((await box.cli(["doctor"])).stdout).toContain("The buttons do not work");

  const waiting = box.hook(shellEvent("npm publish"));
  await ntfy.message(({ title }) => title.includes("do not work"));
  await box.cli(["deny", (await box.held()).id]);
  await waiting;
  await ntfy.admin("access", "agent", "agents-answers", "read-only");
  expect(await tried()).toMatch(/^0 .*A tap came back/s);
});

test.skipIf(!hasPostgres)(`a link shows a page while the database is down, on ${onPostgres}`, async () => {
  const [postgres, hook] = [await startPostgres(), await receiver()];
  onTestFinished(postgres.remove);
  const database = await postgres.database();
  const { box, hold } = await hubWith([{ webhook: hook.url }], { TENTERHOOK_DATABASE: database });
  const { stderr } = await box.cli(["token", "add", "wall", "--role", "observer", "--database", database]);
  expect(stderr).toContain(`postgres://${database.split("@")[1]}.`);
  await hold();
  const { url } = (await until(() => hook.requests[0])).body.actions[0];
  await postgres.stop();
  const response = await fetch(url);
  expect([response.status, await response.text()]).toEqual([
    503,
    expect.stringContaining("<h1>This did not get through"),
  ]);
});
