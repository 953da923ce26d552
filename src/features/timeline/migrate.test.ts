import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { expect, test } from "vitest";
import { followed, treeOf } from "../../../test/support/timeline.ts";
import { pruneIfDue } from "./upkeep.ts";

function writeSnapshot(box, id, path, bytes, size = bytes.length) {
  const folder = join(box.dirs.state, "snapshots", String(id));
  const header = { version: 1, at: Date.now(), day: 1, root: box.project, label: `rm ${path}` };
  box.write(join(folder, "snapshot.json"), JSON.stringify(header));
  box.write(join(folder, "entries.json"), JSON.stringify([{ path, kind: "file", mode: 0o640, size }]));
  box.write(join(folder, "0"), bytes);
}

test("snapshots of format 1 keep their ids through migration and pruning, and a damaged one changes nothing", async () => {
  const { box, agent } = await followed({ resident: false });
  const video = randomBytes(400_000);
  writeSnapshot(box, 7, "video", video);
  writeSnapshot(box, 9, "README.md", "cut", 100);
  await agent.write("new", "1");
  await pruneIfDue(box.dirs);

  expect(treeOf(join(box.dirs.state, "snapshots"))).toEqual({});
  expect((await box.json(["undo", "--list"])).map(({ id, label }) => `${id} ${label}`)).toEqual([
    "10 Write new",
    "9 rm README.md",
    "7 rm video",
  ]);
  expect(await box.cli(["undo", "9"])).toMatchObject({ code: 1, stderr: expect.stringContaining("damaged") });
  await box.cli(["undo", "7"]);
  expect(treeOf(box.project)).toMatchObject({
    "README.md": expect.stringContaining("# app"),
    video: `file 640 ${video.toString("latin1")}`,
  });
});
