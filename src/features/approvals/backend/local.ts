import { setTimeout as sleep } from "node:timers/promises";
import { logFailure } from "../../../lib/log.ts";
import { lazy } from "../../../lib/memo.ts";
import { openTables } from "../../../store/tables.ts";
import { rule } from "../rule.ts";
import { approvalTables, getHeld, type HeldCall, listHeld } from "../table.ts";
import { consumeHeld, holdCall, withdrawHeld } from "../transitions.ts";
import type { ApprovalBackend, BackendOptions } from "./types.ts";

/** An answer can come from any process, and SQLite has no way to say so. */
const pollMs = 50;

const announcing = lazy(() => import("../announce.ts"));

export function localBackend(options: BackendOptions): ApprovalBackend {
  const open = () => openTables(options.dirs, approvalTables);
  const notifies = Boolean(options.config.notify?.length);

  async function poll(held: HeldCall, signal: AbortSignal): Promise<HeldCall> {
    const read = async (): Promise<HeldCall> =>
      (await getHeld(await open(), held.id)) ?? { ...held, state: "withdrawn" };
    while (!signal.aborted) {
      const now = await read().catch(logFailure(options.dirs, "approvals"));
      if (now && now.state !== "pending") return now;
      if (!now && Date.now() >= held.expiresAt) return { ...held, state: "expired" };
      await sleep(pollMs);
    }
    return held;
  }

  return {
    async hold(call) {
      const db = await open();
      const { held } = await holdCall(db, call);
      // Also for a call that was found again, in case its first holder died before this. The outbox drops a repeat.
      if (notifies && held.state === "pending")
        await (await announcing()).announce(options, db, held).catch(logFailure(options.dirs, "approvals"));
      return held;
    },
    async wait(held, signal) {
      if (!notifies) return poll(held, signal);
      return (await announcing()).whileListening(options, await open(), held, () => poll(held, signal));
    },
    consume: async (id) => consumeHeld(await open(), id),
    withdraw: async (id) => withdrawHeld(await open(), id),
    list: async (filter) => listHeld(await open(), filter),
    decide: async (id, ruling) => rule(await open(), id, ruling),
  };
}
