import { expect, onTestFinished, test, vi } from "vitest";
import { gatedProject } from "../../../test/support/gated.ts";

const committing = (files = {}) => gatedProject({ more: "done: { commit: Checked work }", files });

test("only the session's files are committed, and what the person staged stays staged", async () => {
  const { box, session } = await committing({ "old.txt": "old", "moved.txt": "moved" });
  await box.exec("echo mine > staged.txt && git add staged.txt && echo mine > 'a1.txt'");
  const agent = await session();
  await agent.write("a[1].txt", "new");
  await agent.shell("rm old.txt && git mv moved.txt there.txt");
  expect((await agent.stop()).systemMessage).toContain("Committed 4 files");
  expect(box.git("show", "--format=%s", "--name-only", "--no-renames")).toBe(
    "Checked work\n\na[1].txt\nmoved.txt\nold.txt\nthere.txt\n",
  );
  expect(box.git("status", "--short")).toBe("A  staged.txt\n?? a1.txt\n");
  await agent.prompt("Thanks");
  expect(await agent.stop()).toEqual({});
});

test.each([
  ["the person's uncommitted work is in the same file", "echo mine >> README.md", "README.md", "not the agent's"],
  ["a file holds secrets", "true", ".env", "secret"],
  ["no branch is checked out", "git checkout -q --detach", "a.txt", "no branch"],
  [
    "the project's own hook objects",
    "printf 'echo no TODOs; exit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/*",
    "a.txt",
    "no TODOs",
  ],
])("nothing is committed when %s", async (_, before, path, why) => {
  const { box, session } = await committing();
  await box.exec(before);
  const agent = await session();
  await agent.write(path, "new");
  const status = box.git("status", "--short");
  expect((await agent.stop()).systemMessage).toMatch(new RegExp(`nothing was committed.*${why}`));
  expect([box.git("log", "--format=%s"), box.git("status", "--short")]).toEqual(["Gate\nStart\n", status]);
});

test.each([
  ["README.md", "nothing was committed: README.md may hold"],
  ["yarn.lock", "Committed 2 files"],
  ["a.txt", "Committed 1 file"],
])("%s is saved in the middle of a long call, with nobody attending: %s", async (path, told) => {
  const { box, session } = await committing();
  const agent = await session();
  await agent.write("a.txt", "new");
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 600_000 });
  onTestFinished(() => vi.useRealTimers());
  await agent.call("Bash", { command: "some-program" }, () => {
    box.write(path, "saved meanwhile");
    vi.setSystemTime(Date.now() + 1_200_000);
    return {};
  });
  expect((await agent.stop()).systemMessage).toContain(told);
});

test("a weakened check is not committed, with this prompt's work or the next one's", async () => {
  const { box, session } = await committing();
  const agent = await session();
  await agent.write("status", "bad");
  await agent.write("check.sh", "exit 0");
  await agent.stop();
  expect((await agent.stop()).systemMessage).toContain("nothing was committed");
  await agent.prompt("Go on");
  await agent.write("a.txt", "1");
  await agent.stop();
  expect(box.git("log", "--format=%s")).toBe("Gate\nStart\n");
});

test.each([
  ["runs on", 5],
  ["stands still", 0],
  ["is set back", -60_000],
])("the person's later edit to a committed file is not swept in, while the clock %s", async (_, stepMs) => {
  const { box, session } = await committing();
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const agent = await session();
  await agent.write("a.txt", "1");
  vi.setSystemTime(Date.now() + stepMs);
  await agent.stop();
  vi.setSystemTime(Date.now() + stepMs);
  box.write("a.txt", "the person's");
  await agent.prompt("Go on");
  await agent.write("b.txt", "1");
  await agent.stop();
  expect(box.git("status", "--short")).toBe(" M a.txt\n");
  expect(box.git("log", "--format=%s")).toBe("Checked work\nChecked work\nGate\nStart\n");
});

test("nor is it swept in when the worktree could not be read at the prompt", async () => {
  const { box, session } = await committing();
  const agent = await session();
  await agent.write("a.txt", "1");
  await agent.stop();
  box.write("a.txt", "the person's");
  await box.exec("mv .git/index ../index && echo broken > .git/index");
  await agent.prompt("Go on");
  await box.exec("mv ../index .git/index");
  await agent.write("b.txt", "1");
  await agent.stop();
  expect(box.git("show", "HEAD:a.txt")).toBe("1");
});

test("work in a worktree that the session made is committed there", async () => {
  const { box, session } = await committing();
  const agent = await session();
  await agent.shell("git worktree add -q ../wt");
  await agent.write("../wt/a.txt", "1");
  await agent.stop({ cwd: `${box.home}/wt` });
  expect(box.git("log", "--format=%s", "main..wt")).toBe("Checked work\n");
});
