// Most calls change only what they name, so nobody is told anything at their end. The daemon records those after it has
// answered, while the host prepares its next request.

import { callKey } from "../../../sdk/call.ts";
import type { AfterContext } from "../../../sdk/ended.ts";
import { pendingChanges } from "../scan/sync.ts";
import { momentOf, openStore } from "../store/database.ts";
import { edgeMs } from "./doubt.ts";
import { lookedAt, openCalls } from "./open-calls.ts";

/** Whether recording a call's end can neither lead to a message nor give one of its changes to the person. */
export async function endsQuietly(context: AfterContext): Promise<boolean> {
  const { dirs, session, resident, ended } = context;
  if (!resident || !ended.ran || !ended.hostGoesOn) return false;
  const [store, key] = [openStore(dirs), callKey(context.call)];
  const call = openCalls(store).find((open) => open.session === session.id && open.call_key === key);
  if (call?.kind !== "call" || call.step !== null || Date.now() - call.at > edgeMs) return false;
  if (!call.reach.runsPrograms) return true;
  const recorded = momentOf(store);
  const changed = await pendingChanges(store, call.reach.roots);
  // Another session's event may have recorded changes meanwhile.
  return !!changed && momentOf(store) === recorded && [...changed, ...lookedAt(call.reach)].every(call.names);
}
