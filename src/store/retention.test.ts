import { readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { sandbox, shellEvent } from "../../test/support/box.ts";
import { decisionRow } from "../../test/support/rows.ts";
import { declaredState } from "../features/index.ts";
import { decisionTables } from "../features/log/table.ts";
import { packageDir } from "../lib/self.ts";
import { prune } from "./retention.ts";
import { isNamed } from "./state-files.ts";
import { openTables, tablesIn } from "./tables.ts";

const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true }).flatMap((entry) =>
    entry.isFile() ? join(entry.parentPath, entry.name) : [],
  );

test("every path that the code names in the state folder is declared", async () => {
  const { files } = await declaredState();
  const named = filesUnder(join(packageDir, "src"))
    .filter((file) => /(?<!\.test)\.ts$/.test(file))
    .flatMap((file) => [...readFileSync(file, "utf8").matchAll(/(?:join|resolve)\([\w.()]*\bstate,\s*["`]([^"`/]+)/g)])
    .map(([, name]) => name);
  expect(named).toContain("refusals");
  expect(named.filter((name) => !files.some((file) => isNamed(file, name)))).toEqual([]);
});

test("every table that a migration makes is declared, with columns that it has", async () => {
  const { dirs } = sandbox();
  const { registry } = await declaredState();
  for (const tables of registry) await openTables(dirs, tables);
  const made = await (await openTables(dirs, decisionTables)).introspection.getTables();
  const declared = tablesIn(registry);
  expect(made.map(({ name }) => name).sort()).toEqual([...declared.map(({ name }) => name), "migrations"].sort());
  for (const { name, perMachine = false, keep, age, hub } of declared) {
    const columns = made.find((table) => table.name === name).columns.map((column) => column.name);
    expect(columns.includes("machine"), name).toBe(perMachine);
    expect(columns, name).toEqual(
      expect.arrayContaining([...(keep.days || keep.rows ? [age] : []), ...(hub?.key ?? [])]),
    );
  }
});

test("every owner of tables is in the registry", async () => {
  const { registry } = await declaredState();
  const owners = filesUnder(join(packageDir, "src"))
    .filter((file) => /(?<!\.test)\.ts$/.test(file))
    .flatMap((file) => [...readFileSync(file, "utf8").matchAll(/owner: "([^"]+)",\s+migrations:/g)])
    .map(([, owner]) => owner);
  expect(registry.map(({ owner }) => owner).sort()).toEqual(owners.sort());
});

test("retention follows the declarations, spares other machines' rows, and goes on past a failure", async () => {
  const box = sandbox();
  const db = await openTables(box.dirs, decisionTables);
  const rows = [1, 2, 3].map((at) => decisionRow({ id: `own${at}`, at }));
  await db
    .insertInto("decisions")
    .values([...rows, decisionRow({ id: "theirs", at: 0, machine: "ci" })])
    .execute();
  const inState = (path) => join(box.dirs.state, path);
  const paths = ["a/deep/old", "a/new", "b/old/file", "b/used/file"];
  for (const path of paths) box.write(inState(path), "");
  for (const path of ["a/deep/old", "b/old", "b/used/file"]) utimesSync(inState(path), 1, 1);

  await prune(box.dirs, {
    registry: [
      { owner: "broken", migrations: [(db) => sql`nonsense`.execute(db)], tables: {} },
      { ...decisionTables, tables: { decisions: { perMachine: true, keep: { rows: 2 } } } },
    ],
    files: [
      { path: "a", keep: { days: 1 } },
      { path: "b", keep: { days: 1, folders: true } },
    ],
  });
  const left = await db.selectFrom("decisions").select("id").orderBy("at").execute();
  expect(left.map(({ id }) => id)).toEqual(["theirs", "own2", "own3"]);
  expect(paths.filter((path) => box.exists(inState(path)))).toEqual(["a/new", "b/used/file"]);
});

test("after erase, a refused command is in no file, and allow does not know it", async () => {
  const box = sandbox();
  const { stdout } = await box.hook(shellEvent("rm -rf ~ MARK_REFUSED"));
  const [, code] = stdout.match(/tenterhook allow (\w+)/);
  await expect.poll(() => box.json(["log"]), { timeout: 30_000 }).toHaveLength(1);
  await box.cli(["daemon", "stop"]);
  const { files } = await declaredState();
  expect(readdirSync(box.dirs.state).filter((name) => !files.some((file) => isNamed(file, name)))).toEqual([]);

  expect((await box.cli(["erase", "--yes"])).code).toBe(0);
  expect(filesUnder(box.dirs.state).filter((file) => readFileSync(file).includes("MARK_REFUSED"))).toEqual([]);
  expect((await box.cli(["allow", code, "--yes"])).code).not.toBe(0);
});
