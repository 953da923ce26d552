import { openTables } from "../../../store/tables.ts";
import type { Ledger } from "../changes/ledger.ts";
import type { Actor } from "../gates.ts";
import { receiptTables } from "../table.ts";
import type { Checked } from "./check.ts";

export interface FailedCheck extends Checked {
  /** What is on record as failing in the tree that the actor started from. */
  known: Set<string>;
  /** Nothing else fails now. */
  old: boolean;
}

/** Sets a failure against the last run of the same check on the tree that the actor started from. */
export async function compareWithStart(
  { dirs, project, session }: Actor,
  checked: Checked,
  start: Ledger["start"],
): Promise<FailedCheck> {
  const { gate, receipt } = checked;
  const earlier = await (await openTables(dirs, receiptTables))
    .selectFrom("receipts")
    .select("failures")
    .where("project", "in", [project.root, project.key])
    .where((row) => row.and({ signature: receipt.signature, machine: "" }))
    .where((row) => row.or({ tree: start.id || "none", treeAfter: start.id || "none" }))
    // The outside world can break, by this session's doing too, while the tree stays the same.
    .where((row) => {
      const before = row("at", "<", start.at);
      return gate.when === "always" ? before : before.or("session", "!=", session.id);
    })
    .orderBy("at", "desc")
    .limit(1)
    .executeTakeFirst();
  const known = new Set(earlier?.failures ? earlier.failures.split(" ") : []);
  return { ...checked, known, old: receipt.failures.split(" ").every((hash) => known.has(hash)) };
}
