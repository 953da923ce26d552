import { type Kysely, sql } from "kysely";
import type { Engine, Tables } from "./tables.ts";

async function versionOf<Schema>(db: Kysely<Schema>, owner: string): Promise<number> {
  const { rows } = await sql<{ version: number }>`select version from migrations where owner = ${owner}`.execute(db);
  return rows[0]?.version ?? 0;
}

/** Applies the migrations that are due, all or none, however many processes try at once. `fill` is for new tables. */
export async function migrate<Schema>(
  db: Kysely<Schema>,
  { owner, migrations }: Pick<Tables<Schema>, "owner" | "migrations">,
  engine: Engine,
  fill?: (change: Kysely<Schema>) => Promise<void>,
): Promise<void> {
  if ((await versionOf(db, owner).catch(() => 0)) >= migrations.length) return;
  await db.transaction().execute(async (change) => {
    if (engine === "postgres")
      await sql`select pg_advisory_xact_lock(hashtext('tenterhook migrations'))`.execute(change);
    await sql`create table if not exists migrations (owner text primary key, version integer not null)`.execute(change);
    const due = migrations.slice(await versionOf(change, owner));
    if (!due.length) return;
    for (const migration of due) await migration(change, engine);
    if (due.length === migrations.length) await fill?.(change);
    await sql`insert into migrations values (${owner}, ${migrations.length})
      on conflict (owner) do update set version = excluded.version`.execute(change);
  });
}
