import { statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../../../test/support/box.ts";
import { treeOf } from "../../../test/support/timeline.ts";

const prompt = { hook_event_name: "UserPromptSubmit", prompt: "go" };
const stop = { hook_event_name: "Stop", stop_hook_active: false };

test("a question leaves no checkpoint, and a checkpoint leaves git as it was", async () => {
  const box = sandbox();
  await box.trust("checkpoint: true\n");
  const git = treeOf(join(box.project, ".git"));
  await box.hook(prompt);
  await box.hook(stop);
  expect(await box.json(["undo", "--list"])).toEqual([]);

  await box.hook(prompt);
  box.write("README.md", "changed");
  await box.hook(stop);
  const snapshots = (await box.json(["undo", "--list"])).filter(({ kind }) => kind === "snapshot");
  expect(snapshots).toMatchObject([{ sample: ["README.md"] }, { sample: ["README.md"] }]);
  expect(treeOf(join(box.project, ".git"))).toEqual(git);
});

test("an interrupted turn is taken back byte for byte, through git's filters", async () => {
  const box = sandbox();
  box.git("config", "filter.secret.clean", "tr a-z n-za-m");
  box.git("config", "filter.secret.smudge", "tr a-z n-za-m");
  box.write(".gitattributes", "*.bat eol=crlf\n*.key filter=secret\n");
  const files = { "a.bat": "one\r\n", "a.key": "plain\n", "bin/run": "#!/bin/sh\n" };
  for (const [path, text] of Object.entries(files)) box.write(path, text, 0o755);
  await box.trust("checkpoint: true\n");
  box.git("add", ".");
  box.git("commit", "-qm", "Add");
  await box.hook(prompt);
  await box.exec("rm -r a.bat a.key bin; echo now a file > bin");
  await box.hook({ hook_event_name: "Interrupt" });

  await box.cli(["undo"]);
  expect(Object.keys(files).map(box.read)).toEqual(Object.values(files));
  expect(statSync(join(box.project, "bin/run")).mode & 0o100).toBe(0o100);
});

test("a file that is too big is named, and the rest is saved, also outside git", async () => {
  const box = sandbox();
  await box.exec("rm -rf .git");
  await box.trust("checkpoint: true\n");
  const data = box.write("data", "");
  truncateSync(data, 2 ** 30);
  await box.hook(prompt);
  truncateSync(data, 2 ** 29);
  box.write("README.md", "changed");

  expect((await box.hook(stop)).answer.systemMessage).toContain("lacks 1 file, such as data");
  await box.cli(["undo"]);
  expect([box.read("README.md"), statSync(data).size]).toEqual(["# app\n", 2 ** 29]);
});

test("a folder that the turn replaced by a link goes both ways, and the link's target is left alone", async () => {
  const box = sandbox();
  box.write("docs/a.md", "mine");
  box.write("../shared/a.md", "theirs");
  await box.trust("checkpoint: true\n");
  await box.hook(prompt);
  await box.exec("rm -r docs; ln -s ../shared docs");
  await box.hook(stop);
  const [after] = await box.json(["undo", "--list"]);
  box.write("../shared/a.md", "theirs, newer");

  await box.cli(["undo"]);
  expect(box.read("docs/a.md")).toBe("mine");
  expect((await box.cli(["undo", after.id])).code).toBe(0);
  expect([box.read("docs/a.md"), box.read("../shared/a.md")]).toEqual(["theirs, newer", "theirs, newer"]);
});
