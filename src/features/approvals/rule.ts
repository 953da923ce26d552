import { setTimeout as sleep } from "node:timers/promises";
import type { Kysely } from "kysely";
import { type ApprovalSchema, getHeld, type HeldCall, isLocalWay } from "./table.ts";
import { decideHeld, type Ruling } from "./transitions.ts";

/** Long enough for a machine to see its prompt close, and for its hub to hear of that. */
const confirmMs = 3000;

/**
 * A person's answer to a held call. One that the host's prompt shows too may just have been answered there, so the
 * answer has won only once the session has taken it, or has said nothing for a while. `onStored` wakes the session.
 */
export async function rule(
  db: Kysely<ApprovalSchema>,
  id: string,
  ruling: Ruling,
  onStored?: (held: HeldCall) => void,
): ReturnType<typeof decideHeld> {
  const ruled = await decideHeld(db, id, ruling);
  if (!ruled?.won) return ruled;
  let { held } = ruled;
  onStored?.(held);
  for (const until = Date.now() + confirmMs; held.facts.prompted && held.usedAt === null && Date.now() < until; ) {
    await sleep(50);
    held = (await getHeld(db, id).catch(() => undefined)) ?? held;
  }
  return { held, won: held.state === ruled.held.state && !isLocalWay(held.via) };
}
