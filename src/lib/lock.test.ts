import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../../test/support/box.ts";
import { tryLock, withLock } from "./lock.ts";

test("a waiter that gives up runs nothing, and leaves the lock with its holder", async () => {
  const file = join(sandbox().dirs.state, "one.lock");
  const release = tryLock(file);
  const ran = [];
  await expect(withLock(file, AbortSignal.timeout(100), async () => ran.push("second"))).rejects.toThrow("aborted");
  const third = withLock(file, undefined, async () => ran.push("third"));
  expect(tryLock(file)).toBeUndefined();
  expect(ran).toEqual([]);
  release();
  await third;
  expect(ran).toEqual(["third"]);
});
