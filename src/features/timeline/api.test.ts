import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { followed, sessionIn, treeOf } from "../../../test/support/timeline.ts";
import * as timeline from "./api.ts";

const pathsOf = (changes) => changes.map(({ path }) => path);

test("each actor answers for its own changes, and nobody for the person's", async () => {
  const { box, agent, site } = await followed();
  const [other, subagent] = [sessionIn(box, { id: "s2" }), sessionIn(box, { agent_id: "a1", agent_type: "worker" })];
  box.write(".gitignore", "*.log\n");
  await agent.prompt();
  await agent.opaque("echo 1 > one; echo x > scratch; echo l > run.log");
  box.write("person", "");
  await agent.shell("rm scratch");
  await subagent.write("sub", "1");
  await agent.prompt();
  const end = await agent.begin("Bash", { command: "some-program" });
  await other.write("theirs", "1");
  await other.opaque("echo 1 > either");
  box.write("README.md", "changed\n");
  await end();
  const here = await site();

  expect(await timeline.changesBy(here, agent.who)).toMatchObject([
    { path: "README.md", shared: false, before: { size: 6 }, after: { size: 8 } },
    { path: "either", shared: true },
    { path: "one", shared: false, before: undefined, ignored: false },
    { path: "run.log", ignored: true },
    { path: "sub" },
  ]);
  expect(pathsOf(await timeline.changesBy(here, other.who))).toEqual(["either", "theirs"]);
  expect(pathsOf(await timeline.changesBy(here, subagent.who))).toEqual(["sub"]);
  const since = await timeline.turnStart(here, agent.who);
  expect(pathsOf(await timeline.changesBy(here, agent.who, { since }))).toEqual(["README.md", "either"]);
  const first = await timeline.versionAt(here, "README.md", await timeline.sessionStart(here, agent.who));
  expect(String(await timeline.contentOf(box.dirs, first))).toBe("# app\n");
});

test("what git brings in is not the session's, and the branches and worktrees that it changed are known", async () => {
  const { box, agent, site } = await followed();
  await box.exec(
    "git switch -qc up; echo u > upstream; echo u > both; git add .; git commit -qm Up; git switch -q main",
  );
  await agent.opaque("git merge -q up; echo mine >> both");
  await agent.opaque(
    "git switch -qc broken; echo b > bug; git add bug; git commit -qm Bug; git switch -q main; git stash -q; git stash apply -q",
  );
  await agent.opaque("git worktree add -q -b side .trees/side");
  const side = join(box.project, ".trees/side");
  await sessionIn(box, { cwd: side, agent_id: "a1", agent_type: "worker" }).opaque(
    "echo w > work; git add .; git commit -qm Work",
  );
  const here = await site();

  expect(pathsOf(await timeline.changesBy(here, agent.who))).toEqual(["both"]);
  expect(pathsOf(await timeline.changesBy(await site(side), agent.who))).toEqual(["work"]);
  expect(await timeline.worktreesOf(here, agent.who)).toEqual([box.project, side]);
  const moves = await timeline.refMovesBy(here, agent.who);
  expect(moves.map(({ ref, before, committed }) => [ref, before !== undefined, committed])).toEqual([
    ["refs/heads/main", true, false],
    ["refs/heads/broken", false, true],
    ["refs/stash", false, false],
    ["refs/heads/side", false, true],
  ]);
});

test("a worktree's id follows its content and its env files, and nothing else", async () => {
  const { box, site } = await followed();
  box.write(".gitignore", "*.log\n.env\n");
  const id = async (cwd) => (await timeline.contentId(await site(cwd))).id;
  const first = await id();
  await box.exec(
    "git add .; git commit -qm Add; echo l > a.log; mkdir empty; git worktree add -q ../twin; touch README.md",
  );
  expect([await id(), await id(join(box.home, "twin"))]).toEqual([first, first]);

  const seen = new Set([first]);
  for (const line of [
    "echo A=1 > .env",
    "chmod +x README.md",
    "git update-index --assume-unchanged README.md; echo x >> README.md",
    "git init -q inner; echo i > inner/f",
    "echo > .gitignore",
  ]) {
    await box.exec(line);
    expect(seen.has(await id()), line).toBe(false);
    seen.add(await id());
  }
  await box.exec(
    "rm -rf .env inner; printf '*.log\\n.env\\n' > .gitignore; printf '# app\\n' > README.md; chmod -x README.md",
  );
  expect(await id()).toBe(first);
});

test("an earlier tree can be written out, and its diff applies with git", async () => {
  const { box, agent, site } = await followed();
  await box.exec("mkdir -p src/deep; seq 20 > src/deep/a; printf end > src/b; ln -s a link; echo x > run");
  const here = await site();
  const [before, at] = [treeOf(box.project), await timeline.now(here)];
  await agent.opaque("sed -i s/^7/seven/ src/deep/a; rm src/b link; ln -s b link; echo new > 'ne w'; chmod +x run");
  const copy = join(box.home, "copy");
  mkdirSync(copy);

  expect(await timeline.writeTree(here, copy, { at })).toEqual({ missing: [] });
  expect(treeOf(copy)).toEqual(before);
  const changes = await timeline.changedBetween(here, at);
  expect(
    await box.exec("git apply", { cwd: copy, stdin: await timeline.unifiedDiff(box.dirs, changes) }),
  ).toMatchObject({ code: 0 });
  expect(treeOf(copy)).toEqual(treeOf(box.project));
  expect((await timeline.diffstat(box.dirs, changes)).at(-1)).toEqual({
    path: "src/deep/a",
    added: 1,
    removed: 1,
    binary: false,
  });
});

test("work is the session's own only where nobody else's would go with it", async () => {
  const { box, agent, site } = await followed();
  await box.exec(
    "for f in clean dirty later; do echo $f > $f; done; git add .; git commit -qm Add; echo mine >> dirty; echo n > notes; echo p > plan",
  );
  await agent.opaque(
    "mkdir repro mixed taken; echo r > repro/a; echo m > mixed/a; mv plan taken; for f in clean dirty later notes; do echo agent >> $f; done",
  );
  await box.exec("echo mine >> later; echo mine > mixed/b");
  const paths = ["repro", "clean", "README.md", "dirty", "later", "notes", "mixed", "taken"].map((path) =>
    join(box.project, path),
  );

  expect([...(await timeline.ownWork(await site(), agent.who, paths))]).toEqual(paths.slice(0, 3));
  expect((await timeline.ownWork(await site(), { session: "s2" }, paths)).size).toBe(0);
});
