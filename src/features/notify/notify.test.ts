import { expect, test, vi } from "vitest";
import { sandbox } from "../../../test/support/box.ts";
import { tool } from "../../../test/support/claude.ts";
import { ntfyServer, ntfyTest } from "../../../test/support/ntfy.ts";
import { receiver } from "../../../test/support/receiver.ts";
import { noTmux, terminal } from "../../../test/support/terminal.ts";
import { parseConfig } from "../../config/parse.ts";
import { sections } from "./config.ts";

const stop = { hook_event_name: "Stop", stop_hook_active: false, last_assistant_message: "MARK_REPLY" };
const notification = (notification_type) => ({
  hook_event_name: "Notification",
  notification_type,
  message: notification_type,
});
const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 100 });

test.each([
  ["ntfy: my-topic", "a whole URL"],
  ["ntfy: https://ntfy.sh", "must end in a topic"],
  ["slak: https://example.com", 'Did you mean "slack"'],
  ["slack: $URL, quiet: 10pm-7am", "like 22:00-07:00"],
  ["desktop: true, timezone: Berlin", "like Europe/Berlin"],
  ["email: dev@example.com", "smtp is missing"],
])("{ %s } is refused", (entry, message) => {
  const { problems } = parseConfig(`notify: [{ ${entry} }]`, "config.yaml", "project", sections);
  expect(problems[0].message).toContain(message);
});

test("each seam is told once, without the agent's words", async () => {
  const [box, hook] = [sandbox(), await receiver()];
  await box.trust(`notify: [{ webhook: ${hook.url} }]\n`);

  await box.hook({ ...stop, background_tasks: [{ id: "a", type: "subagent", status: "running" }] });
  await box.hook(stop);
  await until(() => hook.requests.length);
  for (const type of ["idle_prompt", "auth_success", "permission_prompt"]) await box.hook(notification(type));
  await until(() => hook.requests.length > 1);
  expect(hook.requests.map(({ body }) => body)).toMatchObject([
    { kind: "done", title: "Done: app (main)", data: { session: "s1", project: box.project } },
    { kind: "waiting", body: "permission_prompt" },
  ]);
  expect(JSON.stringify(hook.requests)).not.toContain("MARK_REPLY");
});

test("a turn that ends with a question is not called done", async () => {
  const [box, hook] = [sandbox(), await receiver()];
  await box.trust(`notify: [{ webhook: ${hook.url} }]\n`);
  await box.hook({ ...stop, last_assistant_message: "Half done.\n\nShould MARK_REPLY stay?" });
  await until(() => hook.requests.length);
  expect(hook.requests[0].body).toMatchObject({ kind: "waiting", title: "Has a question: app (main)" });
  expect(JSON.stringify(hook.requests)).not.toContain("MARK_REPLY");
});

test.skipIf(noTmux)("in the real host, a question is not called a request for permission", async () => {
  const [box, hook] = [sandbox(), await receiver()];
  await box.trust(`notify: [{ webhook: ${hook.url} }]\n`);
  await box.init();
  const options = ["Redis", "SQLite"].map((label) => ({ label, description: label }));
  const questions = [{ question: "Which store?", header: "Store", multiSelect: false, options }];
  const host = await terminal(box, { turns: [[tool("AskUserQuestion", { questions })]] });
  await host.say("Add a cache");
  await until(() => hook.requests.length);
  expect(hook.requests[0].body.title).toBe("Has a question: app (main)");
  expect(hook.requests[0].body.body).not.toContain("permission");
});

test("a clone's channel gets nothing, and a server that never answers holds up no hook and no other channel", async () => {
  const [box, hung, fine] = [sandbox(), await receiver(() => new Promise(() => {})), await receiver()];
  box.write(".tenterhook/config.yaml", `notify: [{ webhook: ${hung.url} }, { slack: ${fine.url} }]\n`);
  await box.hook(notification("before_trust"));

  await box.trust();
  expect((await box.hook(stop)).stdout).toBe("");
  await until(() => fine.requests.length && hung.requests.length);
  expect([...fine.requests, ...hung.requests].map(({ body }) => body.text ?? body.title)).toEqual(
    Array(2).fill(expect.stringContaining("Done")),
  );
});

ntfyTest("what could not be sent is reported, outlives the daemon, and goes out with the session's token", async () => {
  const [box, ntfy] = [sandbox(), await ntfyServer({ locked: true })];
  await box.trust(`notify: [{ ntfy: ${ntfy.url}, token: $NTFY_TOKEN }]\n`);
  const session = { env: { NTFY_TOKEN: ntfy.token } };
  const prompt = async (options) =>
    (await box.hook({ hook_event_name: "UserPromptSubmit", prompt: "go" }, options)).stdout;
  expect(await prompt({})).toContain("$NTFY_TOKEN is not set");

  await ntfy.stop();
  await box.hook(stop, session);
  await until(async () => /are failing: .*ECONNREFUSED/.test(await prompt(session)));
  expect(await box.cli(["notify"], session)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("ECONNREFUSED"),
  });
  await box.cli(["daemon", "stop"]);
  await ntfy.start();
  await prompt({});
  expect((await ntfy.message()).title).toBe("Done: app (main)");
  await ntfy.admin("access", "everyone", "agents-answers", "write-only");
  expect((await box.cli(["notify"], session)).code).toBe(0);
});
