import { rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../../../test/support/box.ts";

const create = async (box, name) => (await box.hook({ hook_event_name: "WorktreeCreate", name })).stdout.trim();
const remove = (box, worktree_path) => box.hook({ hook_event_name: "WorktreeRemove", worktree_path });
const told = async (box) =>
  (await box.hook({ hook_event_name: "SessionStart", source: "startup" })).answer?.systemMessage;

test("a project that configures nothing, or is not trusted, still gets its worktree, and runs no command", async () => {
  const box = sandbox();
  box.write(".tenterhook/config.yaml", "worktrees: { setup: touch ran }\n");

  const folder = await create(box, "../../a b.lock");
  expect(folder).toBe(join(box.project, ".claude/worktrees/-.+-.+a-b-lock"));
  expect([box.exists(join(folder, "README.md")), box.exists(join(folder, "ran"))]).toEqual([true, false]);
  expect(await create(box, "../../a b.lock")).toBe(folder);
  rmSync(folder, { recursive: true });
  expect(box.exists(join(await create(box, "../../a b.lock"), "README.md"))).toBe(true);
});

test("a set-up that fails leaves a usable worktree, and the person is told once", async () => {
  const box = sandbox();
  await box.trust("worktrees: { setup: [echo no lockfile; exit 4, touch later] }\n");

  const folder = await create(box, "a");
  expect([box.exists(folder), box.exists(join(folder, "later"))]).toEqual([true, false]);
  expect(await told(box)).toMatch(/setup of .* exited 4:\nno lockfile/);
  expect(await told(box)).toBeUndefined();
});

test("commits outlive their worktree, and the next one of that name goes on from them", async () => {
  const box = sandbox();
  const folder = await create(box, "a");
  await box.exec("touch work && git add . && git commit -qm Work", { cwd: folder });

  await remove(box, folder);
  expect(box.exists(folder)).toBe(false);
  expect(box.exists(join(await create(box, "a"), "work"))).toBe(true);
});

test("nothing is removed that could not be brought back", async () => {
  const box = sandbox();
  const [big, detached] = [await create(box, "big"), await create(box, "detached")];
  truncateSync(box.write(join(big, "data"), ""), 2 ** 30);
  await box.exec("git switch -q --detach && git commit -q --allow-empty -m Work", { cwd: detached });
  box.write("src/a.ts", "");
  const folders = [big, detached, box.project, join(box.project, "src")];

  for (const folder of folders) await remove(box, folder);
  expect(folders.filter(box.exists)).toEqual(folders);
  expect(await told(box)).toMatch(/could not be saved.*on no branch.*not a linked worktree/s);
});
