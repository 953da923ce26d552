import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import type { Outcome } from "../../contract/outcome.ts";
import { isRunning } from "../../lib/process/process.ts";
import { retry } from "../../lib/retry.ts";
import { isRetryable } from "../hub/api.ts";
import { openBackend } from "./backend/index.ts";
import type { ApprovalBackend } from "./backend/types.ts";
import { isPromptOpen } from "./host-prompts.ts";
import { type CallContext, identify } from "./identify.ts";
import { waitMsOf } from "./limits.ts";
import { isRunsSession, markHeld, parkable } from "./parking.ts";
import type { HeldCall, NewHeldCall } from "./table.ts";

type Context = CallContext & { outcome: Outcome };

/** `approved` means that the approval was spent on this call. */
export interface HoldResult {
  how: "approved" | "denied" | "expired" | "withdrawn" | "parked";
  held: HeldCall;
}

/** A run registers a timeout above the longest wait there can be. */
const isRunsOwn = ({ session, env }: Context): boolean => isRunsSession(env, session.id);

/** The wait that the config asks for, or as much of it as leaves time to answer before the host gives up. */
async function waitLimitMs(context: Context): Promise<number> {
  const wanted = waitMsOf(context.config);
  if (isRunsOwn(context)) return wanted;
  const timeout = await context.hostTimeoutMs();
  const spent = context.outcome.trace.reduce((sum, { ms }) => sum + ms, 0);
  return Math.max(0, Math.min(wanted, timeout - spent - Math.min(20_000, timeout / 2)));
}

/** While a hub is out of reach the call stays held, here. */
function holdUntil(
  backend: ApprovalBackend,
  call: Omit<NewHeldCall, "waitMs">,
  until: number,
  signal: AbortSignal,
): Promise<HeldCall> {
  const hold = (): Promise<HeldCall> => backend.hold({ ...call, waitMs: Math.max(1, until - Date.now()) });
  return retry(hold, { when: isRetryable, forMs: until - Date.now() - 500, signal });
}

function mayPark(context: Context, held: HeldCall): boolean {
  if (!isRunsOwn(context) || context.session.agent || context.event.hook_event_name !== "PreToolUse") return false;
  const mark = parkable(context.dirs, held.run);
  return mark !== undefined && mark.call === context.call.id && mark.cwd === held.cwd;
}

/** A host that is killed leaves its hooks running. A pid that was never alive here, as in a container, says nothing. */
function watchHost(context: Context): () => boolean {
  const { pid } = context.session;
  return pid && (isRunsOwn(context) || isRunning(pid)) ? () => !isRunning(pid) : () => false;
}

async function waitFor(
  backend: ApprovalBackend,
  held: HeldCall,
  until: number,
  context: Context,
  hostGone: () => boolean,
): Promise<HeldCall> {
  const enough = new AbortController();
  const stop = (): void => enough.abort();
  // The call's own expiry ends the wait, unless an earlier hook held it for longer than this one can stay.
  const deadline = setTimeout(stop, until - Date.now() + 200);
  const looking = setInterval(() => (mayPark(context, held) || hostGone()) && stop(), held.run ? 50 : 500);
  try {
    return await backend.wait(held, AbortSignal.any([enough.signal, context.signal]));
  } finally {
    clearTimeout(deadline);
    clearInterval(looking);
  }
}

/** Holds the call, or finds it held already, and waits for how that ends. `prompted` is its id, if the host's prompt shows it. */
export async function hold(context: Context, reason: string, prompted?: string): Promise<HoldResult> {
  const until = Date.now() + (await waitLimitMs(context));
  const hostGone = watchHost(context);
  const backend = await openBackend(context);
  const call = { ...(await identify(context, reason)), call: prompted ?? context.call.id ?? "" };
  for (;;) {
    let held = await holdUntil(backend, call, until, context.signal);
    if (prompted && !(await isPromptOpen(context, prompted))) {
      await backend.withdraw(held.id);
      return { how: "withdrawn", held };
    }
    if (isRunsOwn(context)) markHeld(context.dirs, { ...held, call: call.call });
    if (held.state === "pending") held = await waitFor(backend, held, until, context, hostGone);
    // After a stall here, the event has gone on to another process, which must find the answer unspent.
    // The daemon learns of that from a timer or a socket, so both get their turn first.
    await sleep(1);
    await setImmediate();
    context.signal.throwIfAborted();
    if (hostGone()) {
      // A run can be picked up again, and its answer is kept for that.
      if (!isRunsOwn(context)) await backend.withdraw(held.id);
      return { how: "withdrawn", held };
    }
    if (held.state === "pending" && mayPark(context, held)) return { how: "parked", held };
    if (held.state === "pending") {
      await backend.withdraw(held.id);
      return { how: "expired", held };
    }
    if (await backend.consume(held.id, context.signal)) return { how: "approved", held };
    // An identical call took the approval, so this one needs its own.
    if (held.state !== "approved") return { how: held.state, held };
  }
}
