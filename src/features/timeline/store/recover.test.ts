import { copyFileSync, renameSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { damages } from "../../../../test/support/damage.ts";
import { followed, treeOf } from "../../../../test/support/timeline.ts";
import { closeStore, databaseFile, openStore } from "./database.ts";

test.each(Object.entries(damages))("after %s, undo brings back what can be read", async (_, { damage }) => {
  const { box, agent } = await followed({ resident: false });
  for (let index = 0; index < 300; index++)
    box.write(`work/${index}`, `MARK ${index} `.padEnd(index ? 1000 : 300_000, "x"));
  const before = treeOf(box.project);
  await agent.opaque("rm -r work");
  // A cut takes what was saved last.
  for (let index = 0; index < 100; index++) box.write(`later/${index}`, `${index} `.padEnd(1000, "x"));
  await agent.opaque("true");
  openStore(box.dirs).exec("pragma wal_checkpoint(truncate)");
  closeStore(box.dirs);
  // In a copy, as this process holds the file until its statements are collected.
  const file = databaseFile(box.dirs);
  copyFileSync(file, `${file}.copy`);
  damage(`${file}.copy`);
  for (const ending of ["-wal", "-shm"]) rmSync(file + ending, { force: true });
  renameSync(`${file}.copy`, file);

  const { restored, missing, removed } = await box.json(["undo"]);
  expect([restored.length + missing.length, removed]).toEqual([300, []]);
  expect(missing.length).toBeLessThan(5);
  const after = treeOf(box.project);
  expect(restored.filter((path) => after[path] !== before[path])).toEqual([]);
  expect(Object.keys(after).filter((path) => path.startsWith("later/"))).toHaveLength(100);
  expect(Object.keys(treeOf(`${box.dirs.state}/timeline`)).join()).toContain("corrupt");
});
