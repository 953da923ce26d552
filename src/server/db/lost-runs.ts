import type { HubDb } from "./hub.ts";

/** Between two hosts of a run, and between its last one and its result, its session has ended for a moment. */
const graceMs = 2 * 60_000;
/** The end of a session can be noted just after the result that follows it. */
const lateEndMs = 5000;
const mattersMs = 7 * 86_400_000;

export interface LostRun {
  id: string;
  machine: string;
  folder: string;
  /** When it was last heard of. */
  at: number;
}

/** Other machines' runs whose session has ended, with no result since and no held call that they could be parked on. */
export function listLostRuns(db: HubDb, now = Date.now()): Promise<LostRun[]> {
  return db
    .selectFrom("sessions")
    .select(["run as id", "machine", "project as folder", "seenAt as at"])
    .where("machine", "!=", "")
    .where("run", "!=", "")
    .where("endedAt", ">", now - mattersMs)
    .where("endedAt", "<", now - graceMs)
    .where(({ not, exists, selectFrom, eb }) =>
      not(
        exists(
          selectFrom("inbox")
            .select("inbox.id")
            .whereRef("inbox.id", "=", "sessions.run")
            .where("inbox.at", ">=", eb("sessions.seenAt", "-", lateEndMs)),
        ),
      ),
    )
    .where(({ not, exists, selectFrom }) =>
      not(
        exists(
          selectFrom("approvals")
            .select("approvals.id")
            .whereRef("approvals.session", "=", "sessions.session")
            .where("usedAt", "is", null)
            .where("expiresAt", ">", now - graceMs),
        ),
      ),
    )
    .orderBy("seenAt")
    .execute();
}
