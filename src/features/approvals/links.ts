import { createHmac, timingSafeEqual } from "node:crypto";
import type { Kysely } from "kysely";
import { type ApprovalSchema, decideHeld, getHeld, type HeldCall } from "./table.ts";

type Db = Kysely<ApprovalSchema>;

/**
 * A token for one decision on one call, safe in a URL's path. It lapses with the call, and with the call's first
 * decision. The key is in the database, so that every replica of a hub has it.
 */
export async function signLink(db: Db, { id, fingerprint }: HeldCall, approve: boolean): Promise<string> {
  const { key } = await db.selectFrom("link_key").select("key").executeTakeFirstOrThrow();
  const claim = `${id}.${approve ? "approve" : "deny"}`;
  return `${claim}.${createHmac("sha256", key).update(`${claim}.${fingerprint}`).digest("hex")}`;
}

/** What a token stands for, or undefined if we did not sign it. Changes nothing, so it suits a GET. */
export async function readLink(db: Db, token: string): Promise<{ held: HeldCall; approve: boolean } | undefined> {
  const [, id, decision] = token.match(/^([0-9a-f]{12})\.(approve|deny)\.[0-9a-f]{64}$/) ?? [];
  const held = id && (await getHeld(db, id));
  if (!held) return undefined;
  const approve = decision === "approve";
  return timingSafeEqual(Buffer.from(token), Buffer.from(await signLink(db, held, approve)))
    ? { held, approve }
    : undefined;
}

/** Gives the token's decision. Undefined for a token that we did not sign; `won` is false for a replayed or expired one. */
export async function redeemLink(db: Db, token: string, by: string): ReturnType<typeof decideHeld> {
  const link = await readLink(db, token);
  return link && decideHeld(db, link.held.id, { approve: link.approve, by });
}
