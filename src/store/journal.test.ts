import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { expect, test } from "vitest";
import { sandbox } from "../../test/support/box.ts";
import { sessionTables } from "../features/status/table.ts";
import { append, drain, observedDir } from "./journal.ts";
import { openTables } from "./tables.ts";

const entry = v.object({ at: v.number() });

test("each line is taken once, past a line that is damaged or cut short and a reader that failed", async () => {
  const { dirs } = sandbox();
  const db = await openTables(dirs, sessionTables);
  const taken = [];
  const take = () =>
    drain(dirs, "test", entry, db, async (_, entries) => void taken.push(...entries.map(({ at }) => at)));
  append(dirs, "test", { at: 1 });
  appendFileSync(join(observedDir(dirs), readdirSync(observedDir(dirs))[0]), '{"at":"soon"}\n{"at":');
  await Promise.all([take(), take()]);
  append(dirs, "test", { at: 2 });
  await expect(drain(dirs, "test", entry, db, () => Promise.reject(new Error("full")))).rejects.toThrow("full");
  await Promise.all([take(), take()]);
  expect(taken).toEqual([1, 2]);
});
