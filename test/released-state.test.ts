import { describe, expect, onTestFinished, test } from "vitest";
import { sandbox, shellEvent } from "./support/box.ts";
import { modelFor, patiently, publishingBox } from "./support/held.ts";
import { clientOf, startServing } from "./support/hub.ts";
import { hasPostgres, onPostgres, startPostgres } from "./support/postgres.ts";
import { receiver } from "./support/receiver.ts";
import { releasedState } from "./support/released.ts";
import { newCall } from "./support/rows.ts";

// What a release stored must open in every later one. These tests use only commands and the API, so they hold through
// any migration.

async function serving(box, args) {
  const server = await startServing(box, args);
  onTestFinished(() => server.stop());
  return server;
}

async function releasedMachine() {
  const box = publishingBox();
  const released = releasedState(box);
  const hub = await serving(sandbox(), ["serve", "--database", await released.restoreHub()]);
  const webhook = await receiver();
  await released.restoreMachine({ hub: hub.url, webhook: webhook.url });
  return { box, released, webhook, askHub: clientOf(hub.url, released.token("lead")) };
}

describe("a machine's state from commit 563cee4", () => {
  test("its records, trust, notes and snapshots are all there", async () => {
    const { box, released } = await releasedMachine();
    await box.cli(["connect", "--leave"]);
    const { log, "ps --all": sessions, ...others } = released.answers("local");
    for (const [command, rows] of Object.entries(others))
      expect(await box.json(command.split(" ")), command).toMatchObject(rows);
    expect(await box.json(["log"])).toMatchObject([{ summary: "mkfs.ext4 /dev/sdb" }, ...log]);
    const listed = await box.json(["ps", "--all"]);
    for (const { session, startedAt, gates, branch } of sessions)
      expect(listed.find((row) => row.session === session)).toMatchObject({ startedAt, gates, branch });
    expect(await box.json(["load"])).toMatchObject({ session: "s1", index: 17 });

    const ui = await serving(box, ["ui"]);
    const receipts = await clientOf(ui.url, released.token("phone"))("/api/receipts");
    expect(receipts.body).toMatchObject(Array(2).fill({ gate: "tests", command: "test -f fixed", status: "pass" }));

    // A project's gates and notes count only while it is trusted.
    expect((await box.cli(["check"])).stdout).toContain("tests");
    const started = await box.hook({ hook_event_name: "SessionStart", source: "startup", session_id: "new" });
    expect(started.stdout).toContain("We use pnpm, never npm.");
    expect(started.stdout).toContain("Answer briefly.");

    expect((await box.cli(["allow", "96f6b65d3e45", "--yes"])).stderr).toContain("mkfs.ext4 /dev/sdb");

    const snapshots = await box.json(["undo", "--list"]);
    const undo = (label) => box.cli(["undo", snapshots.find((snapshot) => snapshot.label === label).id]);
    await undo("rm -r draft");
    expect(box.read("draft/plan.txt")).toBe("Unsaved work.\n");
    await undo("Checkpoint before a turn of session s1");
    expect(box.read("README.md")).toBe("# app\n");
    await undo("Checkpoint after a turn of session s1");
    expect(box.read("README.md")).toBe("# app\n\nChanged in the turn.\n");
  });

  test("what waited for the hub and for a channel is sent, and so is what happens next", async () => {
    const { box, webhook, askHub } = await releasedMachine();
    await box.hook(shellEvent("git push --force origin main"));
    const reported = async () =>
      (await askHub("/api/decisions")).body.flatMap(({ machine, summary }) => (machine === "laptop" ? summary : []));
    await expect.poll(reported, patiently).toEqual(["git push --force origin main", "mkfs.ext4 /dev/sdb"]);
    await expect.poll(() => JSON.stringify(webhook.requests), patiently).toContain("Approve a call in app?");
  });

  test("its parked run resumes in Claude Code, and the approved call runs once", async () => {
    const { box } = await releasedMachine();
    await box.cli(["connect", "--leave"]);
    expect((await box.cli(["approve", (await box.held()).id])).code).toBe(0);
    const model = await modelFor(["Released.", "Released."]);
    const result = await box.json(["run", "--resume", "e828a875ef50"], { env: model.env });
    expect(result).toMatchObject({ result: "Released.", files: [], held: [{ state: "approved" }] });
    expect(box.published()).toEqual(["publish"]);
  });
});

async function opensWhole(engine, postgresUrl = undefined) {
  const box = sandbox();
  const released = releasedState(box);
  const { url } = await serving(box, ["serve", "--database", await released.restoreHub(postgresUrl)]);
  const as = (name) => clientOf(url, released.token(name));
  for (const [path, rows] of Object.entries(released.answers(`hub.${engine}`))) {
    expect(rows.length, path).toBeGreaterThan(0);
    expect((await as("lead")(`/api/${path}`)).body, path).toMatchObject(rows);
  }
  const audit = (await as("lead")("/api/audit")).body.trim().split("\n");
  const kinds = audit.map((line) => JSON.parse(line).kind).join(" ");
  expect(kinds).toBe("token token token token approval decision decision result receipt");
  expect((await as("lead")("/api/load")).status).toBe(200);
  expect((await as("gone")("/api/me")).status).toBe(401);
  expect((await as("ci")("/api/approvals", newCall())).body).toMatchObject({ machine: "ci", state: "pending" });
}

describe("a hub's database from commit 563cee4 opens whole", () => {
  test("on SQLite", () => opensWhole("sqlite"));

  test.skipIf(!hasPostgres)(`on ${onPostgres}`, async () => {
    const postgres = await startPostgres();
    onTestFinished(postgres.remove);
    await opensWhole("postgres", await postgres.database());
  });
});
