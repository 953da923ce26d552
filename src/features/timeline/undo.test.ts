import { statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { describe, expect, test } from "vitest";
import { followed, gitStateOf, sessionIn, treeOf } from "../../../test/support/timeline.ts";

const sh = async (box, line) => expect(await box.exec(["bash", "-ec", line])).toMatchObject({ code: 0 });

describe("what a program destroyed comes back", () => {
  test.each([true, false])("with its modes, links, empty folders and odd names; watches: %s", async (resident) => {
    const { box, agent } = await followed({ resident });
    await sh(
      box,
      `mkdir -p work/empty work/locked && printf '#!/bin/sh\\r\\n' > 'work/run me.sh' && chmod 750 work/run*
       head -c 600000 /dev/urandom > work/large.bin; echo x > work/$'na\\xefve\\n'; echo y > work/locked/f; : > work/nothing
       ln -s ../nowhere work/link; chmod 700 work/empty; chmod 500 work/locked`,
    );
    const [before, git] = [treeOf(box.project), treeOf(join(box.project, ".git"))];

    await agent.opaque(
      "chmod -R u+w work; rm -r work README.md; mkdir README.md; echo new > README.md/new; ln -s /tmp work",
    );
    const { code, stdout } = await box.cli(["undo"]);

    expect([code, stdout]).toEqual([0, expect.stringContaining("+ work/run me.sh")]);
    expect(treeOf(box.project)).toEqual(before);
    expect(treeOf(join(box.project, ".git"))).toEqual(git);
    for (const entry of Object.values(treeOf(join(box.dirs.state, "timeline")))) expect(entry).toMatch(/^\w+ [67]00/);
  });

  test("also what git status hides, and ignored files, but not what is rebuildable", async () => {
    const { box, agent } = await followed();
    await sh(
      box,
      `printf 'output\\nlogs\\n.env\\nnode_modules\\nvenv\\ntrees\\n' > .gitignore; echo {} > package.json
       mkdir -p output logs node_modules/a venv/lib dist; touch venv/pyvenv.cfg vite.config.js
       for f in output/a logs/b .env node_modules/a/i.js venv/lib/x dist/kept.js skip assume; do echo 1 > $f; done
       git add .; git commit -qm Add; git update-index --skip-worktree skip; git update-index --assume-unchanged assume
       git worktree add -q trees/one; git init -q inner; for f in skip assume dist/kept.js trees/one/w inner/i; do echo mine >> $f; done`,
    );
    const before = treeOf(box.project);
    await agent.opaque("rm -rf output logs .env node_modules venv dist skip assume trees inner");
    await box.cli(["undo"]);

    expect(treeOf(box.project)).toEqual(
      Object.fromEntries(Object.entries(before).filter(([path]) => !/^(node_modules|venv)/.test(path))),
    );
    expect(box.git("-C", "trees/one", "status", "--short")).toBe("?? w\n");
  });

  test("a database, with the rows that were only in its log", async () => {
    const { box, agent } = await followed();
    const file = join(box.project, "dev.db");
    const server = new Database(file);
    server.exec(
      "pragma journal_mode = wal; create table orders (id); create table padding as select randomblob(600000)",
    );
    server.exec("pragma wal_checkpoint(truncate); insert into orders values (1), (2)");
    const end = await agent.begin("Bash", { command: "some-program" });
    server.exec("delete from orders");
    await end();
    server.exec("pragma wal_checkpoint(truncate)");
    server.close();

    expect((await box.cli(["undo", "--yes"])).code).toBe(0);
    expect(new Database(file).prepare("select count(*) as n from orders").get()).toMatchObject({ n: 2 });
  });

  test("all of a long list", async () => {
    const { box, agent } = await followed();
    for (let folder = 0; folder < 1500; folder++) box.write(`../data/${folder}/a.csv`, String(folder));
    await agent.shell("rm ../data/*/*.csv");

    expect((await box.json(["undo"])).restored).toHaveLength(1500);
    expect(box.read("../data/999/a.csv")).toBe("999");
  });

  test("in a folder that is not in git, wherever the agent stands in it", async () => {
    const { box, agent } = await followed();
    await sh(box, "rm -rf .git; mkdir sub");
    await agent.prompt();
    await sessionIn(box, { cwd: join(box.project, "sub") }).opaque("rm ../README.md");

    await box.cli(["undo"]);
    expect(box.read("README.md")).toBe("# app\n");
  });

  test("from a home folder, only what a call names", async () => {
    const { box } = await followed();
    const agent = sessionIn(box, { cwd: box.home });
    for (const name of ["named", "argument", "other"]) box.write(`../${name}`, name);
    await agent.write("named", "new");
    const end = await agent.begin("Bash", { command: "some-converter in.md -o argument" });
    await sh(box, "cd ..; echo new | tee argument other");
    await end();

    for (const _ of [1, 2]) await box.cli(["undo"], { cwd: box.home });
    expect(["named", "argument", "other"].map((name) => box.read(`../${name}`))).toEqual([
      "named",
      "argument",
      "new\n",
    ]);
  });

  test("what a job in the background removed, but not what the person edited beside it", async () => {
    const { box, agent } = await followed();
    box.write("notes.md", "mine");
    await agent.shell("./serve", { run_in_background: true });
    await agent.stop();
    await sh(box, "rm notes.md; echo edited > README.md");
    await agent.prompt();

    await box.cli(["undo"]);
    expect([box.read("notes.md"), box.read("README.md")]).toEqual(["mine", "edited\n"]);
  });
});

describe("git's state comes back", () => {
  const prepare = `git switch -qc topic; echo t > t; git add t; git commit -qm Topic; git tag v1; git switch -q main
    echo second > second; git add second; git commit -qm Second; echo stashed >> README.md; git stash -q; git pack-refs --all; git branch tmp-fix HEAD~
    echo staged > README.md; git add README.md; echo newer > README.md`;

  test.each([
    "rm -rf .git",
    "rm -rf .git && git init -q",
    "cd .. && rm -rf app",
    "git branch -D topic; git tag -d v1",
    "git stash drop",
    "git reset -q",
    "git reset -q --hard HEAD~",
    "git switch -qf topic",
    "git branch -D topic; git tag -d v1; git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now",
  ])("after %s", async (line) => {
    const { box, agent } = await followed();
    await sh(box, prepare);
    const before = [treeOf(box.project), await gitStateOf(box)];
    await agent.opaque(line);

    const args = box.exists(".") ? ["undo"] : ["undo", (await box.json(["undo", "--all"], { cwd: box.home }))[0].id];
    expect(await box.cli(args, { cwd: box.exists(".") ? box.project : box.home })).toMatchObject({ code: 0 });
    expect([treeOf(box.project), await gitStateOf(box)]).toEqual(before);
    await sh(box, "git fsck --no-dangling");
  });

  test("with the edits made in mid-merge", async () => {
    const { box, agent } = await followed();
    await sh(
      box,
      "git switch -qc b; echo b > README.md; git commit -qam B; git switch -q main; echo a > README.md; git commit -qam A",
    );
    await box.exec("git merge b; echo resolved > README.md");
    const before = await gitStateOf(box);
    await agent.opaque("git merge --abort");

    await box.cli(["undo"]);
    expect([box.read("README.md"), box.exists(".git/MERGE_HEAD"), await gitStateOf(box)]).toEqual([
      "resolved\n",
      true,
      before,
    ]);
  });

  test("beside the commits that were made since", async () => {
    const { box, agent } = await followed();
    await sh(box, prepare);
    const [topic, main] = [box.git("rev-parse", "topic"), box.git("rev-parse", "main")];
    await agent.opaque("git branch -D topic; git stash drop; git reset -q --hard HEAD~");
    await sh(box, "echo later > later; git add later; git commit -qm Later");

    const { id, git } = await box.json(["undo"]);
    expect(git).toHaveLength(4);
    expect([box.git("rev-parse", "topic"), box.git("rev-parse", `main-before-${id}`)]).toEqual([topic, main]);
    expect(box.git("log", "-1", "--format=%s")).toBe("Later\n");
    expect([box.git("show", ":README.md"), box.git("show", "stash:README.md"), box.read("README.md")]).toEqual([
      "staged\n",
      "# app\nstashed\n",
      "newer\n",
    ]);
  });
});

describe("undo", () => {
  test("takes back the agent's newest step that destroyed something, and only that", async () => {
    const { box, agent } = await followed();
    await agent.write("a", "1");
    await agent.write("a", "2");
    await agent.shell("git add a && git commit -qm A");
    await agent.shell("rm README.md --token hunter2hunter2 2>/dev/null || rm README.md");
    box.write("a", "the person's");
    await agent.write("b", "new");
    await agent.shell("git add b && git commit -qm B && chmod +x b");
    await (await agent.begin("Bash", { command: "rm a" }))();

    expect(await box.json(["undo"])).toMatchObject({ restored: ["README.md"], removed: [], saved: null });
    expect([box.read("README.md"), box.read("a"), box.git("log", "-1", "--format=%s")]).toEqual([
      "# app\n",
      "the person's",
      "B\n",
    ]);
    const { stdout } = await box.cli(["undo", "--list"]);
    expect(stdout).toMatch(/claude s1 +rm README.md --token \*\*\* .*\(undone\) +removed 1: README.md\n/);
    expect(stdout).toMatch(/you +Outside any call +changed 1: a\n/);
    expect(await box.cli(["undo", "../1"])).toMatchObject({ code: 1, stderr: expect.stringContaining("no snapshot") });
  });

  test("needs --yes for a file that has changed since, and saves the newer version", async () => {
    const { box, agent } = await followed();
    await agent.write("README.md", "agent");
    box.write("README.md", "person");

    expect(await box.json(["undo", "--dry-run"])).toMatchObject({ changedSince: ["README.md"], saved: null });
    expect(await box.cli(["undo"])).toMatchObject({
      code: 2,
      stdout: expect.stringContaining("README.md (changed since)"),
    });
    expect(box.read("README.md")).toBe("person");
    const { saved } = await box.json(["undo", "--yes"]);
    expect(box.read("README.md")).toBe("# app\n");
    await box.cli(["undo", saved]);
    expect(box.read("README.md")).toBe("person");
  });

  test("takes back a turn, or one path of a step, and leaves the person's files and the commits", async () => {
    const { box, agent } = await followed();
    await sh(box, "echo .env > .gitignore; echo A=1 > .env; mkdir d; echo 1 > d/a; echo 2 > d/b");
    await agent.prompt();
    await agent.shell("rm -r d");
    await agent.prompt();
    await agent.write(".gitignore", "");
    box.write("mine", "mine");
    await agent.shell("echo new > new; git add new; git commit -qm New");

    expect(await box.json(["undo", "--turn"])).toMatchObject({ restored: [".gitignore"], removed: ["new"] });
    expect([box.exists(".env"), box.exists("mine"), box.git("log", "-1", "--format=%s")]).toEqual([
      true,
      true,
      "New\n",
    ]);
    expect(await box.json(["undo", "1", "--only", "d/b"])).toMatchObject({ restored: ["d/b"] });
    expect(await box.cli(["undo", "1", "--only", "nothing"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("did not change nothing"),
    });
    expect(await box.json(["undo"])).toMatchObject({ id: "1", restored: ["d/a"] });
  });

  test("is not held up by a server's log, or by a new file that is too big to save", async () => {
    const { box, agent } = await followed();
    box.write("dev.log", "1\n");
    await agent.opaque("rm README.md; echo 2 >> dev.log; truncate -s 1G core");
    await sh(box, "echo 3 >> dev.log");

    expect(await box.json(["undo"])).toMatchObject({ restored: ["README.md"], removed: [] });
    expect(box.read("dev.log")).toBe("1\n2\n3\n");
  });

  test("does not write through a link that took a folder's place", async () => {
    const { box, agent } = await followed();
    box.write("docs/a.md", "mine");
    box.write("../elsewhere/a.md", "theirs");
    await agent.shell("rm docs/a.md");
    await sh(box, "rmdir docs; ln -s ../elsewhere docs");

    await box.cli(["undo", "--yes"]);
    expect([box.read("docs/a.md"), box.read("../elsewhere/a.md")]).toEqual(["mine", "theirs"]);
  });

  test("replaces nothing that is too big to save, and says what it cannot bring back", async () => {
    const { box, agent } = await followed();
    box.write("data", "small");
    await agent.opaque("truncate -s 1G data");
    expect(await box.cli(["undo", "--yes"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Nothing was restored"),
    });
    expect(statSync(join(box.project, "data")).size).toBe(2 ** 30);

    truncateSync(box.write("video", ""), 2 ** 30);
    expect((await box.cli(["doctor"])).stdout).toMatch(/cannot bring back .*video.*256 MiB/);
    expect(
      (await agent.begin("Bash", { command: "rm video" })).before.hookSpecificOutput.permissionDecisionReason,
    ).toContain("256 MiB");
    expect((await agent.opaque("rm video README.md")).systemMessage).toContain("No copy could be kept of video");
    expect(await box.cli(["undo"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("No copy was kept of video"),
    });
    expect(box.exists("README.md")).toBe(true);
  });
});

test("the agent and the person are told at once of unsaved work that a call took without naming it", async () => {
  const { box, agent } = await followed();
  await sh(
    box,
    "printf 'dist\\n' > .gitignore; mkdir dist; for f in notes.md named moved grown dist/a.js draft; do echo $f > $f; done",
  );
  await agent.write("own", "the agent's");

  expect(await agent.shell("rm named")).toEqual({});
  expect(await agent.opaque("rm -r own README.md dist; mv moved there; echo more >> grown")).toEqual({});
  const { systemMessage, hookSpecificOutput } = await agent.opaque("rm notes.md; echo other > draft");
  expect(systemMessage).toMatch(/removed notes.md, and replaced draft.*`tenterhook undo 4`/);
  expect(hookSpecificOutput.additionalContext).toContain(systemMessage);
});

test("timeline.exclude and timeline: false keep content out, and the guard then asks", async () => {
  const { box, agent } = await followed();
  await box.trust("timeline: { exclude: [private] }\n");
  box.write("private/diary", "dear diary");
  const asked = async () =>
    (await agent.begin("Bash", { command: "rm private/diary" })).before.hookSpecificOutput?.permissionDecisionReason;

  expect(await asked()).toContain("timeline.exclude");
  await box.trust("timeline: false\n");
  expect(await asked()).toContain("switched off");
  expect(JSON.stringify(treeOf(box.dirs.state))).not.toContain("dear diary");
  await box.trust("timeline: true\n");
  expect(await asked()).toBeUndefined();
});
