import type { State } from "../contract/state.ts";
import type { Dirs } from "../lib/dirs.ts";
import { defineTables, openTables } from "./tables.ts";

interface Schema {
  state: { scope: string; key: string; value: string; at: number };
}

export const stateTables = defineTables<Schema>({
  owner: "state",
  migrations: [
    (db) =>
      db.schema
        .createTable("state")
        .addColumn("scope", "text", (column) => column.notNull())
        .addColumn("key", "text", (column) => column.notNull())
        .addColumn("value", "text", (column) => column.notNull())
        .addColumn("at", "bigint", (column) => column.notNull())
        .addPrimaryKeyConstraint("state_key", ["scope", "key"])
        .execute(),
  ],
  tables: { state: { holds: "Values that hooks keep for a session", keep: { days: 30 }, erase: "unless in use" } },
});

/** The values under one scope, such as a hook, host, session, agent and worktree. */
export function stateOf(dirs: Dirs, parts: readonly string[]): State {
  const scope = JSON.stringify(parts);
  return {
    async get(key) {
      const db = await openTables(dirs, stateTables);
      const row = await db
        .selectFrom("state")
        .select("value")
        .where("scope", "=", scope)
        .where("key", "=", key)
        .executeTakeFirst();
      return row && JSON.parse(row.value);
    },
    async set(key, content) {
      const db = await openTables(dirs, stateTables);
      if (content === undefined) {
        await db.deleteFrom("state").where("scope", "=", scope).where("key", "=", key).execute();
        return;
      }
      const update = { value: JSON.stringify(content), at: Date.now() };
      await db
        .insertInto("state")
        .values({ scope, key, ...update })
        .onConflict((conflict) => conflict.columns(["scope", "key"]).doUpdateSet(update))
        .execute();
    },
  };
}
