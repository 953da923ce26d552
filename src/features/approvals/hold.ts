import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import type { Outcome } from "../../contract/outcome.ts";
import { randomHex } from "../../lib/hash.ts";
import { logFailure } from "../../lib/log.ts";
import { repeat } from "../../lib/periodic.ts";
import { isRunning } from "../../lib/process/process.ts";
import { retry } from "../../lib/retry.ts";
import { isRetryable } from "../hub/api.ts";
import { type AskedCall, isOpen } from "./asked.ts";
import { openBackend } from "./backend/index.ts";
import type { ApprovalBackend } from "./backend/types.ts";
import { factsFor } from "./facts.ts";
import type { CallContext } from "./identify.ts";
import { waitMsOf } from "./limits.ts";
import { isRunsSession, markHeld, parkable } from "./parking.ts";
import { statusSince } from "./presence.ts";
import { byHost, closeOrphan, keepRecord, observe } from "./record.ts";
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

/** After a No with a word for the model, the host is at work too. By this time, it has said that the call did not run. */
const refusalReportedMs = 500;

/** Whether the person has answered the host's own prompt. If the call is running by that, its record is told. */
function watchPrompt({ dirs }: Context, asked: AskedCall): () => Promise<boolean> {
  const { process, call, at } = asked;
  const backAtWork = (): unknown => process && statusSince(process.presence, call.session, "busy", at);

  let allowed = false;
  return async () => {
    if (!allowed && isOpen(dirs, asked) && backAtWork()) {
      await sleep(refusalReportedMs);
      allowed = isOpen(dirs, asked) && Boolean(backAtWork());
      if (allowed) await observe(dirs, asked, (known) => (known?.ran === false ? {} : byHost(asked, "approved")));
    }
    return allowed || !isOpen(dirs, asked);
  };
}

/** For a prompt that no hold waits beside. It runs on in the daemon until the prompt is answered or its host is gone. */
export function followPrompt(context: Context, asked: AskedCall): void {
  const [answered, hostGone, over] = [watchPrompt(context, asked), watchHost(context), new AbortController()];
  const look = async (): Promise<unknown> => ((await answered()) || hostGone()) && over.abort();
  void repeat(look, { everyMs: 100, signal: over.signal, onError: logFailure(context.dirs, "approvals") });
}

async function waitFor(
  backend: ApprovalBackend,
  held: HeldCall,
  until: number,
  context: Context,
  signal: AbortSignal,
): Promise<HeldCall> {
  const enough = new AbortController();
  const stop = (): void => enough.abort();
  // The call's own expiry ends the wait, unless an earlier hook held it for longer than this one can stay.
  const deadline = setTimeout(stop, until - Date.now() + 200);
  const looking = held.run ? setInterval(() => mayPark(context, held) && stop(), 50) : undefined;
  try {
    return await backend.wait(held, AbortSignal.any([enough.signal, signal]));
  } finally {
    clearTimeout(deadline);
    clearInterval(looking);
  }
}

/** Undefined once `isMoot` is true. */
async function holdAndWait(
  context: Context,
  asked: AskedCall,
  isMoot: () => Promise<boolean>,
  signal: AbortSignal,
): Promise<HoldResult | undefined> {
  const until = Date.now() + (await waitLimitMs(context));
  const backend = await openBackend(context);
  const prompted = asked.by === "prompt";
  const call = { ...asked.call, facts: { ...asked.call.facts, ...(await factsFor(context)), prompted } };
  for (let { id } = call; ; id = randomHex(6)) {
    let held = await holdUntil(backend, { ...call, id }, until, signal);
    if (!prompted && held.id !== asked.call.id)
      keepRecord(context, Object.assign(asked, { call: { ...asked.call, id: held.id } }));
    if (isRunsOwn(context)) markHeld(context.dirs, { ...held, call: call.call });
    if (held.state === "pending") held = await waitFor(backend, held, until, context, signal);
    // After a stall here, the event has gone on to another process, which must find the answer unspent.
    // The daemon learns of that from a timer or a socket, so both get their turn first.
    await sleep(1);
    await setImmediate();
    context.signal.throwIfAborted();
    if (await isMoot()) {
      if (held.id !== asked.call.id) await backend.withdraw(held.id);
      return undefined;
    }
    if (held.state === "pending") return { how: mayPark(context, held) ? "parked" : "expired", held };
    if (await backend.consume(held.id, context.signal)) return { how: "approved", held };
    // An identical call took the approval, so this one needs its own.
    if (held.state !== "approved") return { how: held.state, held };
  }
}

/**
 * Holds the call, or finds it held already, waits for how that ends, and tells its record. Undefined if no answer is
 * needed any more: the host is gone, or its own prompt was answered.
 */
export async function hold(context: Context, asked: AskedCall): Promise<HoldResult | undefined> {
  const { dirs } = context;
  const hostGone = watchHost(context);
  const answered = asked.by === "prompt" ? watchPrompt(context, asked) : undefined;
  const isMoot = async (): Promise<boolean> => hostGone() || Boolean(await answered?.());
  const moot = new AbortController();
  const { signal } = moot;
  void repeat(async () => (await isMoot()) && moot.abort(), {
    everyMs: 100,
    signal,
    onError: logFailure(dirs, "approvals"),
  });
  const result = await holdAndWait(context, asked, isMoot, AbortSignal.any([signal, context.signal]))
    .catch((error: unknown) => (signal.aborted ? undefined : Promise.reject(error)))
    .finally(() => moot.abort());
  // A run can be picked up again, and its answer is kept for that.
  if (!result && hostGone() && !isRunsOwn(context)) await closeOrphan(dirs, asked);
  if (result && result.how !== "parked") {
    const { via, decidedBy, note } = result.held;
    const state = result.how;
    await observe(dirs, asked, () => ({ state, via, decidedBy, note }));
  }
  return result;
}
