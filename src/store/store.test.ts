import { copyFileSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { sandbox, shellEvent } from "../../test/support/box.ts";
import { damages } from "../../test/support/damage.ts";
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

test.each(Object.entries(damages))("after %s, the rows that can be read are recovered", async (_, way) => {
  const tables = {
    owner: "notes",
    migrations: [
      step("create table notes (id integer primary key, text text not null, weight real)"),
      second,
      step("create table tags (note integer, tag text, primary key (tag)) without rowid"),
    ],
    tables: { notes: {}, tags: {} },
  };
  const [before, after] = [sandbox().dirs, sandbox().dirs];
  const db = await openTables(before, tables);
  await step("insert into tags select -value, 'tag ' || value from generate_series(1, 900)")(db);
  const text = "printf('MARK %d é %.*c', value, iif(value % 100, 200, 9000), 'x')";
  await step(`insert into notes select value, ${text}, value / 4.0, value << 30 from generate_series(1, 2000)`)(db);
  await step("pragma wal_checkpoint(truncate)")(db);
  await step("update notes set text = 'only in the log' where id = 7")(db);
  const read = async (from) => {
    const rows = async (name) => (await from.selectFrom(name).selectAll().execute()).map((row) => JSON.stringify(row));
    return [...(await rows("notes")), ...(await rows("tags"))];
  };
  const written = await read(db);
  mkdirSync(after.state, { recursive: true });
  for (const ending of ["", "-wal"]) copyFileSync(databaseFile(before) + ending, databaseFile(after) + ending);
  way.damage(databaseFile(after));

  const recovered = await read(await openTables(after, tables));
  const known = new Set(written);
  expect(recovered.filter((row) => !known.has(row))).toEqual([]);
  expect(recovered.length / written.length).toBeGreaterThanOrEqual(way.share);
  expect(recovered).toContain(written[6]);
  expect(readdirSync(after.state).join()).toContain("corrupt");
});
