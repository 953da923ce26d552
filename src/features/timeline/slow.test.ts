import { afterEach, expect, test, vi } from "vitest";
import { followed, sessionIn, treeOf } from "../../../test/support/timeline.ts";
import { answer } from "../../runtime/answer.ts";
import { listSteps } from "./api.ts";

const disk = vi.hoisted(() => ({ onOpen: undefined, onLook: undefined }));

vi.mock("node:fs", async (original) => {
  const fs = await original();
  const openSync = (path, ...rest) => {
    disk.onOpen?.(String(path));
    return fs.openSync(path, ...rest);
  };
  const lstatSync = (path, ...rest) => {
    disk.onLook?.(String(path));
    return fs.lstatSync(path, ...rest);
  };
  return { ...fs, openSync, lstatSync };
});

afterEach(() => {
  Object.assign(disk, { onOpen: undefined, onLook: undefined });
  vi.useRealTimers();
});

/** The first read of each `.csv` file takes this long, on a clock that otherwise stands still. */
function slowDisk(ms, also = () => {}) {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  const read = new Set();
  disk.onOpen = (path) => {
    if (!path.endsWith(".csv") || read.has(path)) return;
    read.add(path);
    vi.advanceTimersByTime(ms);
    also();
  };
}

const writeData = (box, folder, count) => {
  for (let index = 0; index < count; index++) box.write(`${folder}/${index}.csv`, `row ${index}`);
};

/** A session in hooks' own processes, where no saving goes on between calls. */
const sessionOf = (box, attended) =>
  sessionIn(box, {
    async send(event) {
      const env = { ...box.env, CLAUDE_CODE_SESSION_ATTENDED: attended ? "1" : "0" };
      const { text } = await answer({ route: "claude", body: box.eventText(event), env }, { resident: false });
      return { answer: JSON.parse(text || "{}") };
    },
  });

const verdictOf = ({ before }) => before.hookSpecificOutput?.permissionDecision ?? "pass";

async function verdicts(agent, command, count) {
  const all = [];
  while (all.length < count) all.push(verdictOf(await agent.begin("Bash", { command })));
  return all;
}

test("a call is sent back until all that it names is saved", async () => {
  const { box } = await followed();
  const agent = sessionOf(box, false);
  writeData(box, "../data", 45);
  slowDisk(4000);
  const command = "rm ../data/*.csv";
  expect(await verdicts(agent, command, 5)).toEqual(Array(5).fill("deny"));
  await agent.shell(command);

  expect((await box.json(["undo"])).restored).toHaveLength(45);
});

test("a program waits for what git does not hold, but not for the rest of a huge worktree", async () => {
  const { box } = await followed();
  writeData(box, "a", 100);
  const own = ["z/y/notes", "z/y/uploads/photo", "z/y/skipped", "z/y/module/edited"];
  for (const path of own.slice(2)) box.write(path, "old");
  await box.exec(`cp -r .git z/y/module; git -C z/y/module add edited; git -C z/y/module commit -qm Inner
    echo uploads > .gitignore; git add .; git commit -qm Data; git update-index --skip-worktree z/y/skipped`);
  for (const path of own) box.write(path, "mine");
  slowDisk(1000);
  const end = await sessionOf(box, false).begin("Bash", { command: "some-program" });
  expect([verdictOf(end), end.before.systemMessage]).toEqual(["pass", expect.stringContaining("still saving")]);
  await box.exec("rm -r z");
  disk.onOpen = undefined;
  await end();

  await box.cli(["undo"]);
  expect(own.map(box.read)).toEqual(own.map(() => "mine"));
});

test("the person is asked about a worktree that is not saved in time, until they say yes once", async () => {
  const { box } = await followed();
  const agent = sessionOf(box, true);
  await box.exec("rm -rf .git");
  writeData(box, "a", 100);
  slowDisk(4000);
  expect(await verdicts(agent, "some-program", 5)).toEqual(["deny", "deny", "deny", "ask", "ask"]);
  await agent.opaque("true");
  expect(await verdicts(agent, "some-program", 1)).toEqual(["pass"]);
});

test("with nobody to ask, a program is sent back until the worktree is saved, even if each scan is too slow", async () => {
  const { box } = await followed();
  const agent = sessionOf(box, false);
  await box.exec("rm -rf .git");
  writeData(box, "a", 45);
  slowDisk(0);
  disk.onLook = (path) => path.endsWith(".csv") && vi.advanceTimersByTime(4000);
  const tries = [];
  do tries.push(await agent.begin("Bash", { command: "some-program" }));
  while (tries.length < 20 && verdictOf(tries.at(-1)) === "deny");
  const end = tries.at(-1);
  expect([tries.length > 4, verdictOf(end)]).toEqual([true, "pass"]);
  disk.onLook = undefined;
  await box.exec("rm -r a");
  await end();

  expect((await box.json(["undo", "--yes"])).restored).toHaveLength(45);
});

test.each(["is cancelled", "runs out of time"])("a call whose end %s in mid-scan is one whole step", async (fault) => {
  const { box, agent } = await followed();
  const before = treeOf(box.project);
  const call = { tool_name: "Bash", tool_input: { command: "some-program" }, tool_use_id: "1" };
  await agent.fire({ hook_event_name: "PreToolUse", ...call });
  writeData(box, "a/b", 7);
  const cancel = new AbortController();
  slowDisk(6000, () => fault === "is cancelled" && cancel.abort());
  const body = box.eventText({ hook_event_name: "PostToolUse", ...call, tool_response: {} });
  await answer({ route: "claude", body, env: box.env }, { resident: true, signal: cancel.signal });
  await agent.stop();

  expect(await listSteps(box.dirs)).toMatchObject([{ kind: "call", added: 7 }]);
  await box.cli(["undo", "1", "--yes"]);
  expect(treeOf(box.project)).toEqual(before);
});
