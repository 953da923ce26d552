// How a held call changes state. Each step is a conditional write, so that of any number of callers one wins.

import { randomHex } from "../../lib/hash.ts";
import {
  asOfNow,
  type Db,
  fromRow,
  getHeld,
  type HeldCall,
  type NewHeldCall,
  type RemoteWay,
  toRow,
  unanswered,
} from "./table.ts";

/**
 * Holds a call, or finds it again: while it waits, and until its session has taken the answer.
 * `created` is true for exactly one caller, who should send the notification.
 */
export async function holdCall(
  db: Db,
  { waitMs, id: chosen, facts = {}, ...wanted }: NewHeldCall,
  machine = "",
): Promise<{ held: HeldCall; created: boolean }> {
  for (let id = chosen ?? randomHex(6); ; ) {
    const at = Date.now();
    const made = await db
      .insertInto("approvals")
      .values(toRow({ ...wanted, ...unanswered, id, facts, at, machine, expiresAt: at + Math.round(waitMs) }))
      .onConflict((conflict) => conflict.doNothing())
      .returningAll()
      .executeTakeFirst();
    if (made) return { held: fromRow(made), created: true };
    const same = await getHeld(db, id);
    if (same?.machine === machine) return { held: same, created: false };
    if (same) id = randomHex(6);
    const row = await db
      .selectFrom("approvals")
      .selectAll()
      .where("machine", "=", machine)
      .where("fingerprint", "=", wanted.fingerprint)
      .where("usedAt", "is", null)
      .executeTakeFirst();
    if (!row) continue;
    const open = fromRow(row);
    const held = asOfNow(open);
    // That nobody answered an earlier try is no answer to this one, and an approval that lapsed is asked for again.
    const stale = held.state === "expired" && (open.state === "approved" || open.call !== wanted.call);
    if (!stale) return { held, created: false };
    await consumeHeld(db, held.id);
  }
}

export interface Ruling {
  approve: boolean;
  by: string;
  via?: RemoteWay;
  note?: string;
}

/** An approval in the last moment still has this long to be taken. A parked run must first start its host. */
const graceMs = { hook: 2000, run: 120_000 };

/** Of any number of rulings on a call, one wins: the first before it expires. Undefined if there is no such call. */
export async function decideHeld(
  db: Db,
  id: string,
  { approve, by, via = "api", note = "" }: Ruling,
): Promise<{ held: HeldCall; won: boolean } | undefined> {
  const before = await getHeld(db, id);
  if (!before) return undefined;
  const now = Date.now();
  const expiresAt = Math.max(before.expiresAt, now + graceMs[before.run ? "run" : "hook"]);
  const held = await db
    .updateTable("approvals")
    .set({ state: approve ? "approved" : "denied", decidedAt: now, decidedBy: by, via, note, expiresAt })
    .where("id", "=", id)
    .where("state", "=", "pending")
    .where("expiresAt", ">", now)
    .returningAll()
    .executeTakeFirst();
  return held ? { held: fromRow(held), won: true } : { held: (await getHeld(db, id)) ?? before, won: false };
}

/**
 * Takes the answer, and closes the call. True only for the one caller who may now run it.
 * A caller whose reply can be lost on the way may ask again with the same nonce.
 */
export async function consumeHeld(db: Db, id: string, nonce = randomHex(8)): Promise<boolean> {
  const now = Date.now();
  const close = db.updateTable("approvals").set({ usedAt: now }).where("id", "=", id).where("usedAt", "is", null);
  await close.set({ usedBy: nonce }).where("state", "=", "approved").where("expiresAt", ">", now).execute();
  await close.where("state", "=", "denied").execute();
  await close.set({ state: "expired" }).where("expiresAt", "<=", now).execute();
  return nonce !== "" && (await getHeld(db, id))?.usedBy === nonce;
}

/** Closes a call that its session no longer waits for. An approval that was not used goes with it. */
export async function withdrawHeld(db: Db, id: string, note = ""): Promise<void> {
  const now = Date.now();
  await db
    .updateTable("approvals")
    .set({ state: "withdrawn", usedAt: now, note })
    .where("id", "=", id)
    .where("usedAt", "is", null)
    .where("state", "in", ["pending", "approved"])
    .where("expiresAt", ">", now)
    .execute();
}
