import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { sandbox } from "../../../../test/support/box.ts";
import { pruneSnapshots } from "./prune.ts";
import { planRestore, restore } from "./restore.ts";
import { saveSnapshot } from "./save.ts";
import { folderOf, listSnapshots, shelfOf } from "./shelf.ts";
import { survey } from "./survey.ts";

const dayMs = 86_400_000;
const save = (box, paths, label = "rm") => saveSnapshot(box.dirs, { root: box.project, label, paths });
const remove = (box, path) => fs.rmSync(join(box.project, path), { recursive: true, force: true });
const sparse = (box, path, size) => fs.truncateSync(box.write(path, ""), size);

afterEach(() => vi.useRealTimers());

test("a deleted folder comes back with its modes, links and empty folders, and git is not touched", async () => {
  const box = sandbox();
  box.write("work/run me.sh", "#!/bin/sh\r\n", 0o750);
  box.write("work/naïve\n.bin", Buffer.from([0, 255, 1]));
  fs.symlinkSync("../nowhere", join(box.project, "work/link"));
  fs.mkdirSync(join(box.project, "work/empty"), 0o700);
  const before = await survey(box.project, ["work"]);
  const gitBefore = await survey(box.project, [".git"]);

  await save(box, [join(box.project, "work"), "never-existed"]);
  remove(box, "work");
  const { code, stdout } = await box.cli(["undo"]);

  expect([code, stdout]).toEqual([0, expect.stringContaining("+ work/run me.sh")]);
  expect(await survey(box.project, ["work"])).toEqual(before);
  expect([...fs.readFileSync(join(box.project, "work/naïve\n.bin"))]).toEqual([0, 255, 1]);
  expect(await survey(box.project, [".git"])).toEqual(gitBefore);
  for (const entry of await survey(shelfOf(box.dirs), ["."])) expect(entry).toSatisfy(({ mode }) => !(mode & 0o77));
});

test("newer work is saved before undo replaces it", async () => {
  const box = sandbox();
  box.write("notes.md", "old");
  await save(box, ["notes.md"]);
  box.write("notes.md", "new");

  expect(await box.json(["undo", "--dry-run"])).toMatchObject({ restored: ["notes.md"], saved: null });
  expect(box.read("notes.md")).toBe("new");
  const { saved } = await box.json(["undo"]);
  expect(box.read("notes.md")).toBe("old");
  await box.cli(["undo", saved]);
  expect(box.read("notes.md")).toBe("new");
});

test("undo passes over a call that never ran, and over other projects", async () => {
  const box = sandbox();
  for (const name of ["deleted", "spared", "../other/file"]) box.write(name, name);
  await save(box, ["deleted"], "rm deleted --token hunter2hunter2");
  await save(box, ["spared"]);
  await saveSnapshot(box.dirs, { root: join(box.home, "other"), label: "rm", paths: ["file"] });
  remove(box, "deleted");
  remove(box, "../other/file");

  expect((await box.json(["undo", "--list"])).map(({ label }) => label)).toEqual(["rm", "rm deleted --token ***"]);
  await box.cli(["undo"]);
  expect([box.exists("deleted"), box.exists("../other/file")]).toEqual([true, false]);
  expect((await box.cli(["undo"])).stdout).toContain("Nothing to restore");
  expect(await box.cli(["undo", "../1"])).toMatchObject({ code: 1, stderr: expect.stringContaining("no snapshot") });
});

test("a link that took a folder's place is not written through", async () => {
  const box = sandbox();
  box.write("docs/a.md", "mine");
  box.write("../elsewhere/a.md", "theirs");
  await save(box, ["docs/a.md"]);
  remove(box, "docs");
  fs.symlinkSync("../elsewhere", join(box.project, "docs"));

  await box.cli(["undo"]);
  expect([box.read("docs/a.md"), box.read("../elsewhere/a.md")]).toEqual(["mine", "theirs"]);
});

test("what is too big is not saved, and is not replaced either", async () => {
  const box = sandbox();
  box.write("data", "small");
  await save(box, ["data"]);
  sparse(box, "data", 2 ** 30);

  expect(await save(box, ["data"])).toEqual({ unsaved: expect.stringContaining("256 MiB") });
  expect(await box.cli(["undo"])).toMatchObject({ code: 1, stderr: expect.stringContaining("Nothing was restored") });
  expect(fs.statSync(join(box.project, "data")).size).toBe(2 ** 30);
});

test("a damaged snapshot changes nothing", async () => {
  const box = sandbox();
  box.write("a", "old");
  await save(box, ["a"]);
  box.write("a", "new");
  fs.truncateSync(join(folderOf(box.dirs, "1"), "0"));

  expect((await box.cli(["undo"])).stderr).toContain("damaged");
  expect(box.read("a")).toBe("new");
});

test("snapshots saved at once each get an id, and the oldest go when there are too many", async () => {
  const box = sandbox();
  await Promise.all(Array.from({ length: 6 }, () => save(box, ["README.md"])));
  const ids = () => listSnapshots(box.dirs).map(({ id }) => id);

  await pruneSnapshots(box.dirs, { days: 14, bytes: 1000, count: 4 });
  expect(ids()).toEqual(["6", "5", "4", "3"]);
  await pruneSnapshots(box.dirs, { days: 14, bytes: 12, count: 4 });
  expect(ids()).toEqual(["6", "5"]);
});

test("a clock that jumps erases nothing, but two weeks of use do", async () => {
  const box = sandbox();
  await save(box, ["README.md"]);
  vi.useFakeTimers({ toFake: ["Date"] });
  const pruneAfter = (days) => {
    vi.setSystemTime(Date.now() + days * dayMs);
    return pruneSnapshots(box.dirs);
  };

  await pruneAfter(3650);
  await pruneAfter(-3650);
  expect(listSnapshots(box.dirs)).toHaveLength(1);
  for (let day = 0; day < 15; day++) await pruneAfter(1);
  expect(listSnapshots(box.dirs)).toEqual([]);
});

test("whatever took their place, saved files come back, and so does what they replaced", async () => {
  const box = sandbox();
  const path = fc.array(fc.constantFrom("a", "b"), { minLength: 1, maxLength: 3 }).map((parts) => parts.join("/"));
  const tree = fc.array(fc.tuple(path, fc.string()), { minLength: 1, maxLength: 5 });
  const plant = (files) => {
    remove(box, "t");
    const planted = new Map();
    for (const [name, text] of files) {
      if ([...planted.keys()].some((other) => other.startsWith(name) || name.startsWith(other))) continue;
      box.write(`t/${name}`, text);
      planted.set(name, text);
    }
    return () => {
      for (const [name, text] of planted) expect(box.read(`t/${name}`)).toBe(text);
    };
  };
  const back = async (snapshot) => snapshot && restore(box.dirs, await planRestore(box.dirs, snapshot));

  await fc.assert(
    fc.asyncProperty(tree, tree, async (older, newer) => {
      const expectOlder = plant(older);
      const { snapshot } = await save(box, ["t"]);
      const expectNewer = plant(newer);
      const replaced = await back(snapshot);
      expectOlder();
      await back(replaced);
      expectNewer();
    }),
    { seed: 3, numRuns: 60 },
  );
});
