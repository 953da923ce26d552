import { sql } from "kysely";
import type { Caller } from "../../features/hub/api.ts";
import { defineTables } from "../../store/tables.ts";

export interface Token extends Caller {
  createdAt: number;
  usedAt: number | null;
  revokedAt: number | null;
}

export interface TokenSchema {
  tokens: Token & { hash: string };
}

export const tokenTables = defineTables<TokenSchema>({
  owner: "tokens",
  migrations: [
    async ({ schema }) => {
      await schema
        .createTable("tokens")
        .addColumn("hash", "text", (column) => column.primaryKey())
        .addColumn("name", "text", (column) => column.notNull())
        .addColumn("role", "text", (column) => column.notNull())
        .addColumn("createdAt", "bigint", (column) => column.notNull())
        .addColumn("usedAt", "bigint")
        .addColumn("revokedAt", "bigint")
        .execute();
      await schema
        .createIndex("tokens_name")
        .on("tokens")
        .column("name")
        .unique()
        .where(sql.ref("revokedAt"), "is", null)
        .execute();
    },
  ],
  onHub: true,
  tables: { tokens: { holds: "The hashes of a hub's tokens", keep: "forever", erase: false } },
});
