import { type Kysely, sql } from "kysely";
import { Failure } from "../../lib/errors.ts";
import { randomHex, sha256 } from "../../lib/hash.ts";
import { didYouMean } from "../../lib/text/suggest.ts";
import type { Tables } from "../../store/tables.ts";

export const roles = ["machine", "approver", "observer"] as const;
export type Role = (typeof roles)[number];

/** Who made a request. A machine's name is the `machine` of its rows. */
export interface Caller {
  name: string;
  role: Role;
}

export interface Token extends Caller {
  createdAt: number;
  usedAt: number | null;
  revokedAt: number | null;
}

export interface TokenSchema {
  tokens: Token & { hash: string };
}

export const tokenTables: Tables<TokenSchema> = {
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
};

export const newToken = (): string => `thk_${randomHex(32)}`;

/** Only the hash is kept. A token is 256 random bits, so a fast hash is enough. */
export async function addToken(db: Kysely<TokenSchema>, { name, role }: Caller): Promise<string> {
  const token = newToken();
  const added = await db
    .insertInto("tokens")
    .values({ hash: sha256(token), name, role, createdAt: Date.now() })
    .onConflict((conflict) => conflict.doNothing())
    .returning("name")
    .executeTakeFirst();
  if (!added) throw new Failure(`A token named "${name}" exists. Choose another name, or revoke that one first.`);
  return token;
}

/** Oldest first, revoked ones included. */
export const listTokens = (db: Kysely<TokenSchema>): Promise<Token[]> =>
  db.selectFrom("tokens").select(["name", "role", "createdAt", "usedAt", "revokedAt"]).orderBy("createdAt").execute();

export async function revokeToken(db: Kysely<TokenSchema>, name: string): Promise<void> {
  const { numUpdatedRows } = await db
    .updateTable("tokens")
    .set({ revokedAt: Date.now() })
    .where("name", "=", name)
    .where("revokedAt", "is", null)
    .executeTakeFirst();
  if (numUpdatedRows) return;
  const names = (await listTokens(db)).flatMap((token) => (token.revokedAt ? [] : token.name));
  throw new Failure(`No token in use is named "${name}".${didYouMean(name, names)}`);
}

/** Undefined for a token that is unknown or revoked. Its last use is noted to the minute. */
export async function callerOf(db: Kysely<TokenSchema>, token: string): Promise<Caller | undefined> {
  const hash = sha256(token);
  const found = await db.selectFrom("tokens").selectAll().where("hash", "=", hash).executeTakeFirst();
  if (!found || found.revokedAt) return undefined;
  const now = Date.now();
  if (now - (found.usedAt ?? 0) > 60_000)
    await db.updateTable("tokens").set({ usedAt: now }).where("hash", "=", hash).execute();
  return { name: found.name, role: found.role };
}
