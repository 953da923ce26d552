import { createHmac, timingSafeEqual } from "node:crypto";
import type { Kysely } from "kysely";
import { randomHex } from "../../lib/hash.ts";
import { rule } from "./rule.ts";
import { type ApprovalSchema, getHeld, type HeldCall } from "./table.ts";

type Db = Kysely<ApprovalSchema>;

/** What a link decides, and for a link that was sent to one person, who that is. */
export interface LinkClaim {
  approve: boolean;
  person?: string;
}

/**
 * A token for one decision on one call, safe in a URL's path. It lapses with the call, and with the call's first
 * decision. The key is in the database, so that every replica of a hub has it.
 */
export async function signLink(db: Db, { id, fingerprint }: HeldCall, { approve, person }: LinkClaim): Promise<string> {
  const { key } = await db.selectFrom("link_key").select("key").executeTakeFirstOrThrow();
  const claim = `${id}.${approve ? "approve" : "deny"}`;
  const holder = person ? `.${Buffer.from(person).toString("hex")}` : "";
  return `${claim}.${createHmac("sha256", key).update(`${claim}.${fingerprint}${holder}`).digest("hex")}${holder}`;
}

/** What a token stands for, or undefined if we did not sign it. Changes nothing, so it suits a GET. */
export async function readLink(db: Db, token: string): Promise<(LinkClaim & { held: HeldCall }) | undefined> {
  const [, id, decision, holder] = token.match(/^([\da-f]{12})\.(approve|deny)\.[\da-f]{64}(?:\.([\da-f]+))?$/) ?? [];
  const held = id && (await getHeld(db, id));
  if (!held) return undefined;
  const claim = { approve: decision === "approve", person: holder && Buffer.from(holder, "hex").toString() };
  const signed = await signLink(db, held, claim);
  return signed.length === token.length && timingSafeEqual(Buffer.from(token), Buffer.from(signed))
    ? { held, ...claim }
    : undefined;
}

/**
 * Gives the token's decision, in the name of `anyone` if it names nobody. Undefined for a token that we did not sign;
 * `won` is false for a replayed or expired one.
 */
export async function redeemLink(
  db: Db,
  token: string,
  anyone: string,
  onStored?: (held: HeldCall) => void,
): ReturnType<typeof rule> {
  const link = await readLink(db, token);
  return link && rule(db, link.held.id, { approve: link.approve, by: link.person ?? anyone, via: "link" }, onStored);
}

/** Makes every link that was sent so far worthless, since there is no telling who has seen which. */
export async function voidLinks(db: Db): Promise<void> {
  await db
    .updateTable("link_key")
    .set({ key: randomHex(32), voidedAt: Date.now() })
    .execute();
}

/** 0 if they never were. */
export const linksVoidedAt = async (db: Db): Promise<number> =>
  (await db.selectFrom("link_key").select("voidedAt").executeTakeFirstOrThrow()).voidedAt;
