import { realpathSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { followed, sessionIn } from "../../../test/support/timeline.ts";
import { findProgram } from "../../lib/process/programs.ts";
import { changesBy, ownWork, refMovesBy } from "./api.ts";

const sh = async (box, line) => expect(await box.exec(["bash", "-ec", line])).toMatchObject({ code: 0 });

test("a write through a hard link is taken back under every name", async () => {
  const { box, agent } = await followed();
  await sh(box, "mkdir a b; echo mine > a/f; ln a/f b/g");
  await agent.opaque("echo ruined > a/f");

  await box.cli(["undo"]);
  expect([box.read("a/f"), box.read("b/g"), statSync(join(box.project, "b/g")).nlink]).toEqual(["mine\n", "mine\n", 2]);
});

test.each([
  ["a bare repository", "git clone -q --bare . ../store; git -C ../store worktree add -q ../work main"],
  ["a separate git folder", "git clone -q --separate-git-dir ../store . ../work"],
])("in a worktree of %s, a branch comes back, and a commit is no loss", async (_, make) => {
  const { box } = await followed();
  await sh(box, `${make}; cd ../work; git branch keep $(git commit-tree -m Keep HEAD^{tree})`);
  const cwd = join(box.home, "work");
  const agent = sessionIn(box, { cwd });
  await agent.opaque("git branch -D keep");
  expect(await agent.opaque("echo new > new; git add new; git commit -qm New")).toEqual({});

  await box.cli(["undo"], { cwd });
  expect(box.git("-C", cwd, "log", "--no-walk=unsorted", "--format=%s", "keep", "main")).toBe("Keep\nNew\n");
});

const newestGit = findProgram("git-newest", process.env);

test.skipIf(!newestGit)("a reftable's branches and stash come back beside later commits", async () => {
  const { box, agent, site } = await followed();
  symlinkSync(realpathSync(newestGit), join(box.root, "bin/git"));
  await sh(
    box,
    `rm -rf .git; git init -q --ref-format=reftable; git add .; git commit -qm Start
     git switch -qc topic; echo t > t; git add t; git commit -qm Topic; git switch -q main
     for n in $(seq 200); do echo "create refs/heads/other-$n HEAD"; done | git update-ref -m $RANDOM --stdin
     for n in 1 2; do echo $n >> README.md; git stash -q; done`,
  );
  const lost = box.git("rev-parse", "topic", "stash");
  await agent.opaque("git merge -q topic; git commit -q --allow-empty -m Own");
  expect(await changesBy(await site(), agent.who)).toEqual([]);
  expect(await refMovesBy(await site(), agent.who)).toMatchObject([{ ref: "refs/heads/main", committed: true }]);
  await agent.opaque("git branch -D topic; git stash drop");
  await sh(box, "git commit -q --allow-empty -m Later");

  expect((await box.json(["undo"])).git).toHaveLength(2);
  expect([box.git("rev-parse", "topic", "stash"), box.git("log", "-1", "--format=%s")]).toEqual([lost, "Later\n"]);
});

test("what is saved in the middle of a long call may be the person's, so nothing discards it unasked", async () => {
  const { box, agent, site } = await followed();
  await sh(box, "echo cache > .gitignore; echo notes > notes");
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 600_000 });
  const end = await agent.begin("Bash", { command: "some-program > named" });
  await sh(box, "rm notes; mkdir made; for f in README.md named made/a cache; do echo saved > $f; done");
  vi.setSystemTime(Date.now() + 1_200_000);
  await end().finally(() => vi.useRealTimers());

  const paths = ["named", "made", "README.md"].map((path) => join(box.project, path));
  expect([...(await ownWork(await site(), agent.who, paths))]).toEqual(paths.slice(0, 2));
  expect(await box.json(["undo", "--dry-run"])).toMatchObject({ changedSince: ["README.md"] });
  expect(await box.cli(["undo"])).toMatchObject({ code: 2, stdout: expect.stringContaining("you may have saved it") });
  await box.cli(["undo", "--only", "notes"]);
  expect([box.read("notes"), box.read("README.md")]).toEqual(["notes\n", "saved\n"]);
});

test("--only finds a file that went between calls, and a remote that a program removed is a loss", async () => {
  const { box, agent } = await followed();
  await sh(box, "echo notes > notes; git remote add origin /somewhere");
  await agent.opaque("git remote remove origin");
  await sh(box, "rm notes");
  await agent.opaque("true");

  await box.cli(["undo"]);
  await box.cli(["undo", "--only", "notes"]);
  expect([box.git("remote"), box.read("notes")]).toEqual(["origin\n", "notes\n"]);
});

test("a change of modes is a loss, unless it only makes a file executable", async () => {
  const { box, agent } = await followed();
  box.write("key", "mine", 0o600);
  await agent.opaque("chmod 666 key");
  await agent.opaque("chmod +x README.md");

  expect(await box.json(["undo"])).toMatchObject({ restored: ["key"] });
  expect(statSync(join(box.project, "key")).mode & 0o777).toBe(0o600);
});

test("what a program writes through a link out of the worktree comes back, and a key there is not copied", async () => {
  const { box, agent } = await followed();
  await agent.opaque("true");
  await sh(box, "echo old > ../shared.env; echo old > ../id_rsa; ln -s ../shared.env .env; ln -s ../id_rsa key");
  await agent.opaque("true");
  box.write("../shared.env", "mine");
  await agent.opaque("echo ruined > .env; echo new > key");

  expect(await box.json(["undo"])).toMatchObject({ restored: ["../shared.env"], missing: [] });
  expect(box.read(".env")).toBe("mine");
});
