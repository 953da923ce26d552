import type { Kysely } from "kysely";
import { describeState } from "./state.ts";
import { type ApprovalSchema, asOfNow, fromRow, type HeldCall, isLocalWay, toRow } from "./table.ts";

type Db = Kysely<ApprovalSchema>;

/** What a call's own machine has seen of it. */
export type Observation = Partial<Pick<HeldCall, "state" | "via" | "decidedBy" | "decidedAt" | "note" | "ran">>;

/**
 * The record, closed, with what its machine saw. Observations may come late, twice or in any order, so nothing takes
 * back that a call ran. The machine can say what happened at its own terminal, but cannot speak for an approver.
 */
export function withObservation(known: HeldCall, seen: Observation): HeldCall {
  const { state = "withdrawn", via = "", decidedBy = "", note = "" } = seen;
  const now = Date.now();
  const { diff: _, ...facts } = known.facts;
  const closed = { ...known, facts, ran: known.ran || (seen.ran ?? known.ran), usedAt: known.usedAt ?? now };
  if (isLocalWay(via) && (state === "approved" || !closed.ran)) {
    if (known.decidedBy && !isLocalWay(known.via)) facts.overruled = describeState(known);
    const decidedAt = (known.via === via && known.decidedAt) || Math.min(now, seen.decidedAt ?? now);
    return { ...closed, state, via, decidedBy, decidedAt, note };
  }
  if (known.usedAt !== null || known.state === "denied") return closed;
  return {
    ...closed,
    note,
    state: state === "expired" || asOfNow(known).state === "expired" ? "expired" : "withdrawn",
  };
}

/** As it is stored, whatever the clock says. */
export async function storedCall(db: Db, id: string): Promise<HeldCall | undefined> {
  const row = await db.selectFrom("approvals").selectAll().where("id", "=", id).executeTakeFirst();
  return row && fromRow(row);
}

export async function storeCall(db: Db, call: HeldCall): Promise<void> {
  await db
    .insertInto("approvals")
    .values(toRow(call))
    .onConflict((conflict) => conflict.column("id").doUpdateSet(toRow(call)))
    .execute();
}

/** On a hub, takes in how machines say that their calls ended. Resolves to those that were waiting until now. */
export async function saveReported(db: Db, reports: HeldCall[]): Promise<HeldCall[]> {
  const closed: HeldCall[] = [];
  for (const report of reports.filter(({ usedAt, state }) => usedAt !== null && state !== "pending")) {
    const known = await storedCall(db, report.id);
    if (known?.machine === report.machine) {
      const call = withObservation(known, report);
      await storeCall(db, call);
      if (known.state === "pending") closed.push(call);
    } else if (!known && (isLocalWay(report.via) || !report.decidedBy)) await storeCall(db, report);
  }
  return closed;
}
