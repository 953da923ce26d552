import { logFailure } from "../../../lib/log.ts";
import { within } from "../../../lib/paths.ts";
import { redact } from "../../../lib/secrets/redact.ts";
import { oneLine } from "../../../lib/text/text.ts";
import { type Call, summarise } from "../../../sdk/call.ts";
import { pathFrom } from "../paths.ts";
import { beside, type Store } from "../store/database.ts";

// A label is masked before it is stored, which can take longer than all else before a call. So the daemon does that
// while the call runs, and not at all for a quick one that changes nothing. Until then the tool's name is the label.

const delayMs = 20;

/** By the call's row, its label as it came, or the writing of it. */
const pendingOf = beside(() => new Map<number, string | Promise<void>>());

function labelOf(call: Call, root: string): string {
  if (call.kind !== "write") return summarise(call);
  return `${call.tool} ${call.paths.map((path) => (within(root, path) ? pathFrom(root, path) : path)).join(" ")}`;
}

async function write(store: Store, id: number, text: string): Promise<void> {
  const label = await redact(text, 200, oneLine);
  if (store.closed.aborted) return;
  store.write(() => {
    store.run("update calls set label = ? where id = ?", label, id);
    store.run("update steps set label = ? where call_id = ?", label, id);
  });
}

/** Resolves once a call's label is stored, or has been dropped because it is not needed. */
export async function settleLabel(store: Store, id: number, isNeeded: boolean): Promise<void> {
  const pending = pendingOf(store);
  const text = pending.get(id);
  if (typeof text === "string" && isNeeded)
    pending.set(id, write(store, id, text).catch(logFailure(store.dirs, "timeline")));
  if (isNeeded) await pending.get(id);
  pending.delete(id);
}

export async function addLabel(
  store: Store,
  { call, resident }: { call: Call; resident: boolean },
  ids: readonly number[],
  root: string,
): Promise<void> {
  for (const id of ids) {
    pendingOf(store).set(id, labelOf(call, root));
    if (resident) setTimeout(settleLabel, delayMs, store, id, true).unref();
    else await settleLabel(store, id, true);
  }
}
