import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import { renameSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { followed, sessionIn, treeOf } from "../../../test/support/timeline.ts";
import { listSteps, now, undoStep } from "./api.ts";
import { limits } from "./limits.ts";
import { prune } from "./retention.ts";
import { watchesOf, watchFolder } from "./scan/watches.ts";
import { closeStore, databaseFile, openStore } from "./store/database.ts";

const system = vi.hoisted(() => ({ watch: undefined }));

vi.mock("node:fs", async (original) => {
  const fs = await original();
  return { ...fs, watch: (...args) => (system.watch ? system.watch(fs, ...args) : fs.watch(...args)) };
});

afterEach(() => {
  system.watch = undefined;
  vi.useRealTimers();
});

/** Lets an opaque call do some work, and expects its undo to leave the project as it was. */
async function expectUndone({ box, agent, site }, work) {
  const before = treeOf(box.project);
  const end = await agent.begin("Bash", { command: "some-program" });
  await work();
  await end();
  const [step] = await listSteps(box.dirs);
  expect(step.kind).toBe("call");
  expect(await undoStep(await site(), step.id)).toMatchObject({ done: true, missing: [] });
  expect(treeOf(box.project)).toEqual(before);
}

describe("notices are only a cache", () => {
  test("past the watch limit", async () => {
    system.watch = (fs, folder, ...rest) => {
      if (folder.includes("deep")) throw Object.assign(new Error("System limit reached"), { code: "ENOSPC" });
      return fs.watch(folder, ...rest);
    };
    const setting = await followed();
    setting.box.write("deep/er/a", "1");
    await setting.agent.prompt();
    setting.box.write("deep/er/a", "2");
    await expectUndone(setting, () => setting.box.exec("rm -r deep/er; mkdir deep/er; echo 3 > deep/er/b"));
  });

  test("when the kernel's queue overflows", async () => {
    const setting = await followed();
    const { box } = setting;
    for (const name of ["a", "b"]) box.write(`noise/${name}`, "");
    // Nothing reads the queue while this process is busy, and notices that take turns are not merged.
    await expectUndone(setting, () => {
      for (let index = 0; index < 20_000; index++)
        utimesSync(join(box.project, "noise", "ab"[index % 2]), index, index);
      rmSync(join(box.project, "README.md"));
    });
  });

  test("when a watched folder, or the project itself, is replaced", async () => {
    const setting = await followed();
    const { box, agent } = setting;
    box.write("d/e/a", "1");
    await agent.opaque("rm -r d; mkdir -p d/e; echo 2 > d/e/a");
    await expectUndone(setting, () => box.write("d/e/a", "3"));
    renameSync(box.project, `${box.project}-old`);
    await box.exec("cp -a app-old app", { cwd: box.home });
    await agent.prompt();
    box.write("d/e/a", "4");
    await expectUndone(setting, () => box.write("d/e/a", "5"));
  });

  test("when they come late and merged, from one watch on the whole tree, as on macOS", async () => {
    const platform = Object.getOwnPropertyDescriptor(process, "platform");
    onTestFinished(() => void Object.defineProperty(process, "platform", platform));
    // On a busy machine the wait for a notice would run out, and a scan would take its place.
    vi.useFakeTimers({ toFake: ["setTimeout"] });
    const watchers = [];
    let pending = new Map();
    const timer = setInterval(() => {
      const due = pending;
      pending = new Map();
      for (const deliver of due.values()) deliver();
    }, 100);
    onTestFinished(() => clearInterval(timer));
    const setting = await followed();
    const { box, agent } = setting;
    box.write("d/e/a", "1");
    system.watch = (fs, top, { recursive }) => {
      const tree = new EventEmitter();
      expect(recursive).toBe(true);
      const folders = ["", ...fs.readdirSync(top, { recursive: true })].filter((path) =>
        fs.statSync(join(top, path)).isDirectory(),
      );
      const all = folders.map((folder) =>
        fs.watch(join(top, folder), (_, name) =>
          pending.set(join(top, folder, name), () => tree.emit("change", "rename", join(folder, name))),
        ),
      );
      watchers.push(top);
      return Object.assign(tree, { close: () => all.map((watcher) => watcher.close()) });
    };
    Object.defineProperty(process, "platform", { value: "darwin" });
    await agent.prompt();
    // A tree this small would be scanned every time.
    const root = watchesOf(openStore(box.dirs)).roots.get(box.project);
    Object.defineProperty(root, "scanMs", { get: () => 1000, set: () => {} });
    await agent.opaque("true");
    const { scannedAt, trusted } = root;

    box.write("d/e/a", "the person's");
    await expectUndone(setting, () => box.write("d/e/a", "the agent's"));
    expect([trusted, watchers.includes(box.project)]).toEqual([true, true]);
    expect(root.scannedAt).toBe(scannedAt);

    // No notice says that the tree itself was moved.
    renameSync(box.project, `${box.project}-old`);
    await box.exec("cp -a app-old app; echo new > app/d/e/a", { cwd: box.home });
    await expectUndone(setting, () => box.write("d/e/a", "the agent's"));
  });

  test("when a watch repeats the path of a folder that is gone, as on Windows", async () => {
    const platform = Object.getOwnPropertyDescriptor(process, "platform");
    onTestFinished(() => void Object.defineProperty(process, "platform", platform));
    const { box } = await followed();
    const store = openStore(box.dirs);
    const watcher = Object.assign(new EventEmitter(), { close: vi.fn() });
    system.watch = () => watcher;
    const root = { trusted: true };
    watchesOf(store).roots.set(box.project, root);
    watchFolder(store, box.project);

    Object.defineProperty(process, "platform", { value: "win32" });
    watcher.emit("change", "rename", "\\\\?\\C:\\Users\\dev\\app");
    Object.defineProperty(process, "platform", platform);
    expect([watcher.close.mock.calls.length, root.trusted]).toEqual([1, false]);
  });
});

test("on a full disk the person is told, a named loss asks, and what is recorded once there is room is whole", async () => {
  const setting = await followed();
  const { box, agent } = setting;
  await agent.prompt();
  const store = openStore(box.dirs);
  store.exec(`pragma max_page_count = ${store.value("pragma page_count")}`);
  box.write("notes", randomBytes(100_000));

  const { before } = await agent.begin("Bash", { command: "rm notes" });
  expect(before.hookSpecificOutput.permissionDecisionReason).toMatch(/could not be saved.*full/);
  expect(before.systemMessage).toContain("full");
  store.exec("pragma max_page_count = 1000000");
  await expectUndone(setting, () => box.exec("rm notes"));
});

test("on a full disk a program runs once unsaved work is copied elsewhere, or else only what makes room does", async () => {
  const { box, agent } = await followed();
  box.write("saved", "in the timeline");
  await agent.opaque("true");
  const store = openStore(box.dirs);
  store.exec(`pragma max_page_count = ${store.value("pragma page_count")}`);
  const notes = randomBytes(100_000).toString("hex");
  box.write("notes", notes);
  const before = async (command) => (await agent.begin("Bash", { command })).before;

  const { systemMessage, hookSpecificOutput } = await before("some-program");
  const folder = systemMessage.match(/copies of unsaved files in (.+)\./)[1];
  const copies = Object.values(treeOf(folder)).filter((entry) => entry.startsWith("file"));
  expect([hookSpecificOutput, copies, statSync(folder).mode & 0o777]).toEqual([
    undefined,
    [`file 644 ${notes}`],
    0o700,
  ]);

  rmSync(folder, { recursive: true });
  symlinkSync(box.home, folder);
  expect((await before("some-program")).hookSpecificOutput).toMatchObject({
    permissionDecision: "deny",
    permissionDecisionReason: expect.stringMatching(/cannot save notes .*full.*timeline\.unsaved/),
  });
  box.env.CLAUDE_CODE_SESSION_ATTENDED = "1";
  expect((await before("some-program")).hookSpecificOutput).toMatchObject({
    permissionDecision: "ask",
    permissionDecisionReason: expect.stringMatching(/cannot save notes .*would be lost/),
  });
  box.env.XDG_RUNTIME_DIR = box.root;
  expect((await before("some-program")).systemMessage).toContain(join(box.root, basename(folder)));
  expect(Object.values(treeOf(join(box.root, basename(folder))))).toContain(`file 644 ${notes}`);
  Object.assign(box.env, { CLAUDE_CODE_SESSION_ATTENDED: "0", XDG_RUNTIME_DIR: "" });

  for (const command of ["du -s . | sort -n", "rm -rf node_modules; npm cache clean --force", "git add notes"])
    expect([command, (await before(command)).hookSpecificOutput]).toEqual([command, undefined]);
  await box.exec("git add notes; git commit -qm Notes");
  expect((await before("some-program")).hookSpecificOutput).toBeUndefined();
});

test("a large file that a nearly full disk leaves out is copied elsewhere before a program runs", async () => {
  const { box, agent } = await followed();
  const { freeSpace } = limits;
  onTestFinished(() => void Object.assign(limits, { freeSpace }));
  limits.freeSpace = Number.POSITIVE_INFINITY;
  box.write("thesis", randomBytes(300_000));
  await agent.opaque("rm thesis");
  expect(Object.keys(treeOf(box.env.TMPDIR)).at(-1)).toMatch(/\/thesis\/[\d.TZ-]+\/thesis$/);

  await box.cli(["erase", "--timeline", "--yes"]);
  expect(JSON.stringify(treeOf(box.env.TMPDIR))).not.toContain("thesis");
});

test("a timeline that is erased or damaged under the daemon starts anew", async () => {
  const setting = await followed();
  const { box, agent } = setting;
  box.write("diary", "dear diary");
  await agent.shell("rm diary");
  await box.cli(["erase", "--yes"]);
  expect(await listSteps(box.dirs)).toHaveLength(1);
  await box.cli(["erase", "--timeline", "--yes"]);
  expect(JSON.stringify(treeOf(box.dirs.state))).not.toContain("diary");
  await expectUndone(setting, () => box.exec("rm README.md"));

  closeStore(box.dirs);
  for (const ending of ["", "-wal"]) box.write(databaseFile(box.dirs) + ending, "damaged ".repeat(10_000));
  await expectUndone(setting, () => box.exec("rm README.md"));
});

test("what the person edits while a call waits for permission is not the call's", async () => {
  const { box, agent, site } = await followed();
  const call = { tool_name: "Bash", tool_input: { command: "some-program" }, tool_use_id: "slow" };
  await agent.fire({ hook_event_name: "PreToolUse", ...call });
  box.write("README.md", "the person's");
  await now(await site());
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000 });
  rmSync(join(box.project, "README.md"));
  await agent.fire({ hook_event_name: "PostToolUse", ...call, tool_response: {}, duration_ms: 20 });

  await box.cli(["undo"]);
  expect(box.read("README.md")).toBe("the person's");
});

describe("space", () => {
  const kept = async (box, site) => {
    const steps = (await listSteps(box.dirs)).filter(({ kind }) => kind === "call");
    const plans = [];
    for (const { id } of steps) plans.push(await undoStep(await site(), id, { dryRun: true }));
    return plans;
  };

  test("another project's churn goes before an only copy, and content is stored once", async () => {
    const { box, agent, site } = await followed();
    const only = randomBytes(300_000);
    for (const name of ["thesis", "copy"]) box.write(name, only);
    await agent.shell("rm thesis copy");
    const cwd = join(box.home, "other");
    await box.exec("git init -q other", { cwd: box.home });
    const other = sessionIn(box, { id: "s2", cwd });
    for (let run = 0; run < 11; run++)
      await other.opaque("rm -f test.sqlite; head -c 300000 /dev/urandom > test.sqlite");
    await other.opaque("true");
    const objects = () => Object.keys(treeOf(join(box.dirs.state, "timeline/objects"))).length;
    expect(objects()).toBe(12);

    prune(openStore(box.dirs), { ...limits, history: 1_000_000 });
    expect(objects()).toBe(4);
    expect((await kept(box, site)).slice(0, 3).map(({ missing }) => missing)).toEqual([[], [], ["test.sqlite"]]);
    await box.cli(["undo"]);
    expect(treeOf(box.project).thesis).toBe(`file 644 ${only.toString("latin1")}`);
  });

  test("a clock that jumps erases nothing, but two weeks of use do", async () => {
    const { box, agent } = await followed({ resident: false });
    box.write("diary", "dear diary");
    await agent.shell("rm diary");
    vi.useFakeTimers({ toFake: ["Date"] });
    const pruneAfter = (days) => {
      vi.setSystemTime(Date.now() + days * 86_400_000);
      prune(openStore(box.dirs));
    };

    pruneAfter(3650);
    pruneAfter(-3650);
    expect(await listSteps(box.dirs)).toHaveLength(1);
    for (let day = 0; day < 15; day++) pruneAfter(1);
    expect(await listSteps(box.dirs)).toEqual([]);
    expect(openStore(box.dirs).value("select count(*) from content")).toBe(0);
  });
});
