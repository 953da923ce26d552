import { setTimeout as sleep } from "node:timers/promises";
import type { Kysely } from "kysely";
import { type ApprovalSchema, getHeld, type HeldCall, isLocalWay } from "./table.ts";
import { decideHeld, type Ruling } from "./transitions.ts";

/** Long enough for a machine to see its prompt close, and for its hub to hear of that. */
const confirmMs = 3000;

/**
 * The host's prompt may just have been answered at the terminal. And another machine may be out of reach, which the page
 * shows as it follows the record, but a link or a command must say in its one reply. A parked run takes far longer.
 */
const awaitsSession = ({ facts, machine, run, via, usedAt }: HeldCall): boolean =>
  usedAt === null && Boolean(facts.prompted || (machine && !run && (via === "link" || via === "command")));

/**
 * A person's answer to a held call. Where it may be in vain, this waits a while for the session to take it:
 * `whyUnconfirmed` says if it has not. `onStored` wakes the session.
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
  for (const until = Date.now() + confirmMs; awaitsSession(held) && Date.now() < until; ) {
    await sleep(50);
    held = (await getHeld(db, id).catch(() => undefined)) ?? held;
  }
  return { held, won: held.state === ruled.held.state && !isLocalWay(held.via) };
}
