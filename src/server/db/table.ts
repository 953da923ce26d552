import { type CreateTableBuilder, sql } from "kysely";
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

/** A run whose machine asks for orders, since it was started with `--allow-replies`. */
export interface Listener {
  id: string;
  machine: string;
  /** When it last asked. */
  at: number;
  phase: string;
  /** Why it cannot be continued, if it cannot. */
  refusal: string;
  /** The order that it has yet to take. All three are empty without one. */
  orderId: string;
  action: string;
  text: string;
}

export interface ListenerSchema {
  run_listeners: Listener;
}

export const listenerTables = defineTables<ListenerSchema>({
  owner: "run_listeners",
  migrations: [
    ({ schema }) =>
      ["id", "machine", "phase", "refusal", "orderId", "action", "text"]
        .reduce(
          (built, name) => built.addColumn(name, "text", (column) => column.notNull()),
          schema
            .createTable("run_listeners")
            .addColumn("at", "bigint", (column) => column.notNull()) as CreateTableBuilder<string, string>,
        )
        .addPrimaryKeyConstraint("run_listeners_key", ["id", "machine"])
        .execute(),
  ],
  onHub: true,
  tables: {
    run_listeners: {
      holds: "On a hub, the runs that take replies, and a reply until it is taken",
      perMachine: true,
      keep: { own: "An hour after the run last asked" },
      erase: false,
    },
  },
});
