import { readdirSync, statSync } from "node:fs";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { sandbox, shellEvent } from "../../test/support/box.ts";
import { databaseFile } from "./local.ts";
import { migrate } from "./migrate.ts";
import { openTables } from "./tables.ts";

const step = (text) => (db) => sql.raw(text).execute(db);
const first = step("create table notes (text text)");
const second = step("alter table notes add column pinned integer default 0");

test("a later version migrates stored rows, and a migration that fails changes nothing", async () => {
  const db = await openTables(sandbox().dirs, { owner: "notes", migrations: [first] });
  await db.insertInto("notes").values({ text: "kept" }).execute();

  await expect(
    migrate(db, { owner: "notes", migrations: [first, second, step("nonsense")] }, "sqlite"),
  ).rejects.toThrow();
  expect(await db.selectFrom("notes").selectAll().execute()).toEqual([{ text: "kept" }]);
  await migrate(db, { owner: "notes", migrations: [first, second] }, "sqlite");
  expect(await db.selectFrom("notes").selectAll().execute()).toEqual([{ text: "kept", pinned: 0 }]);
});

test("log shows what was stopped, with its secret masked, and nothing of what passed", async () => {
  const box = sandbox();
  await box.hook(shellEvent("echo MARK_HARMLESS"));
  await box.hook(shellEvent("API_TOKEN=MARK_SECRET rm -rf ~"));

  await expect
    .poll(() => box.json(["log"]), { timeout: 20_000 })
    .toMatchObject([{ verdict: "deny", hook: "guard", summary: "API_TOKEN=*** rm -rf ~" }]);
  expect((await box.cli(["log"])).stdout).not.toContain("MARK_");
  expect([statSync(box.dirs.state).mode & 0o777, statSync(databaseFile(box.dirs)).mode & 0o777]).toEqual([
    0o700, 0o600,
  ]);
});

test("a corrupt database is set aside, never deleted, and a new one takes its place", async () => {
  const box = sandbox();
  box.write(databaseFile(box.dirs), "damaged ".repeat(1000));

  expect((await box.hook(shellEvent("rm -rf ~"))).verdict).toBe("deny");
  await expect.poll(() => box.json(["log"]), { timeout: 20_000 }).toHaveLength(1);
  const kept = readdirSync(box.dirs.state).find((name) => /corrupt-\d+$/.test(name));
  expect(box.read(`${box.dirs.state}/${kept}`)).toBe("damaged ".repeat(1000));
});
