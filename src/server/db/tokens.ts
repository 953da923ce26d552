import type { Kysely } from "kysely";
import type { Caller } from "../../features/hub/api.ts";
import { Failure } from "../../lib/errors.ts";
import { randomHex, sha256 } from "../../lib/hash.ts";
import { didYouMean } from "../../lib/text/suggest.ts";
import type { Token, TokenSchema } from "./table.ts";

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

/** Resolves to the role that it had. */
export async function revokeToken(db: Kysely<TokenSchema>, name: string): Promise<Caller["role"]> {
  const revoked = await db
    .updateTable("tokens")
    .set({ revokedAt: Date.now() })
    .where("name", "=", name)
    .where("revokedAt", "is", null)
    .returning("role")
    .executeTakeFirst();
  if (revoked) return revoked.role;
  const names = (await listTokens(db)).flatMap((token) => (token.revokedAt ? [] : token.name));
  throw new Failure(`No token in use is named "${name}".${didYouMean(name, names)}`);
}

export const revokedToken = (db: Kysely<TokenSchema>, token: string): Promise<Token | undefined> =>
  db
    .selectFrom("tokens")
    .selectAll()
    .where("hash", "=", sha256(token))
    .where("revokedAt", "is not", null)
    .executeTakeFirst();

/** The names whose every token was revoked. */
export async function revokedNames(db: Kysely<TokenSchema>): Promise<Set<string>> {
  const tokens = await listTokens(db);
  const inUse = new Set(tokens.flatMap(({ name, revokedAt }) => (revokedAt ? [] : name)));
  return new Set(tokens.flatMap(({ name }) => (inUse.has(name) ? [] : name)));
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
