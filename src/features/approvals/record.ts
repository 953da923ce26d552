import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Outcome } from "../../contract/outcome.ts";
import type { Dirs } from "../../lib/dirs.ts";
import { attempt } from "../../lib/errors.ts";
import { logFailure } from "../../lib/log.ts";
import { birthOf, isRunning } from "../../lib/process/process.ts";
import { callKey } from "../../sdk/call.ts";
import type { AfterContext } from "../../sdk/ended.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { openTables } from "../../store/tables.ts";
import { type AskedCall, askedDir, askedIn, folderOf, noteRecord, readAsked, retireAsked, saveAsked } from "./asked.ts";
import { type CallContext, identify, localPerson } from "./identify.ts";
import { type Observation, storeCall, storedCall, withObservation } from "./outcome.ts";
import { presenceFile, statusSince } from "./presence.ts";
import { approvalTables, type HeldCall, isLocalWay, unanswered } from "./table.ts";

// Keeps each asked call's record true. What is seen goes into this machine's table, also for a call that waits on a
// hub: the sync queue takes it there, whenever the hub can be reached.

/** Starts the record of a call that is about to be asked about, held or let through. */
export async function openRecord(context: CallContext, reason: string, by: AskedCall["by"]): Promise<AskedCall> {
  const { session, call, dirs, event } = context;
  const { pid, attended, canAsk } = session;
  const beforeCall = event.hook_event_name === "PreToolUse";
  const asked: AskedCall = {
    key: callKey(call),
    agent: session.agent?.id ?? "",
    at: Date.now(),
    call: await identify(context, reason),
    by,
    // Where the host announces its prompts, that is waited for: another hook, or the mode, may refuse the call first.
    shown: by === "prompt" && attended && canAsk && !(beforeCall && (await context.isRegistered("PermissionRequest"))),
    endsReported: beforeCall && (await context.isRegistered("PostToolUse")),
    process: pid && isRunning(pid) ? { pid, birth: birthOf(pid), presence: presenceFile(context, pid) } : undefined,
  };
  keepRecord(context, asked);
  if (by === "allow") await observe(dirs, asked, () => ({ state: "approved", via: "allow", decidedBy: localPerson() }));
  return asked;
}

export function keepRecord({ dirs, call }: CallContext, asked: AskedCall): void {
  noteRecord(call, { id: asked.call.id });
  try {
    saveAsked(dirs, asked);
  } catch (error) {
    logFailure(dirs, "approvals")(error);
  }
}

/** Closes the record with what `see` makes of it. Never rejects: no call's fate may depend on its record. */
export function observe(dirs: Dirs, { at, call }: AskedCall, see: (known?: HeldCall) => Observation): Promise<unknown> {
  const write = async (): Promise<void> =>
    (await openTables(dirs, approvalTables)).transaction().execute(async (db) => {
      const known = await storedCall(db, call.id);
      const seen = see(known);
      const now = Date.now();
      const fresh = { ...call, ...unanswered, at, machine: "", expiresAt: now, usedAt: now };
      const decidedAt = seen.via ? now : null;
      await storeCall(db, known ? withObservation(known, seen) : { ...fresh, state: "withdrawn", decidedAt, ...seen });
    });
  return write().catch(logFailure(dirs, "approvals"));
}

export const byHost = ({ shown }: AskedCall, state: "approved" | "denied"): Observation =>
  shown ? { state, via: "terminal", decidedBy: localPerson() } : { state, via: "host" };

const isTaken = (known?: HeldCall): known is HeldCall => Boolean(known?.usedAt);

/** What it means for the record that the call ran, or did not. */
function ending(asked: AskedCall, ran: boolean, known?: HeldCall): Observation {
  const settledElsewhere = isTaken(known) && !isLocalWay(known.via) && (!ran || known.state === "approved");
  return asked.by !== "prompt" || settledElsewhere ? { ran } : { ...byHost(asked, ran ? "approved" : "denied"), ran };
}

export async function afterCall({ dirs, session, call, ended }: AfterContext): Promise<void> {
  const asked = readAsked(dirs, session.id, callKey(call));
  if (!asked) return;
  await observe(dirs, asked, (known) => {
    // Claude Code reports an Escape in the middle of a call as it does one at the call's prompt.
    const escaped = !ended.ran && ended.interrupted && isTaken(known) && known.state === "approved";
    if (escaped) return known.via === "terminal" ? { ran: true } : {};
    return ending(asked, ended.ran, known);
  });
  retireAsked(dirs, asked);
}

/** A call that was denied has no end to wait for, and neither has one whose ask nobody is there to answer. */
export async function afterVerdict(context: FeatureContext<"PreToolUse"> & { outcome: Outcome }): Promise<void> {
  const { dirs, session, call, outcome } = context;
  const unanswerable = outcome.verdict === "ask" && !(session.attended && session.canAsk);
  const asked = (outcome.verdict === "deny" || unanswerable) && readAsked(dirs, session.id, callKey(call));
  if (!asked) return;
  await observe(dirs, asked, (known) => ending(asked, false, known));
  // A program may yet answer the host's prompt.
  if (!unanswerable || !asked.call.call) retireAsked(dirs, asked);
}

/** The host has moved on from a call whose end we did not see. That an allowed call's end is missing proves nothing. */
async function closePassed(dirs: Dirs, asked: AskedCall, event: TurnContext["event"]): Promise<void> {
  const interrupted = event.hook_event_name === "Interrupt";
  const refused = interrupted && event.reason === "permission_denied" && asked.shown && !asked.followed;
  await observe(dirs, asked, (known) => {
    // Claude Code is also at work for a moment after an Escape at the prompt, which on a slow machine looks like a Yes.
    if (refused && known?.via === "terminal") return ending(asked, false, known);
    // An interrupt leaves a running call with no end. One that was allowed at the terminal was seen at work.
    if (isTaken(known) && known.state === "approved")
      return interrupted && known.via === "terminal" ? { ran: true } : {};
    return asked.endsReported ? ending(asked, false, known) : {};
  });
  retireAsked(dirs, asked);
}

type TurnContext = FeatureContext<"PostToolBatch" | "Stop" | "StopFailure" | "SubagentStop" | "Interrupt">;

/** Closes the prompts that the end of a batch or of a turn shows to be over. An interrupt ends those of all agents. */
export async function closePrompts(context: TurnContext): Promise<void> {
  const { dirs, session, event } = context;
  const isOver = ({ key, agent }: AskedCall): boolean =>
    event.hook_event_name === "PostToolBatch"
      ? (event.tool_calls ?? []).some(({ tool_use_id }) => tool_use_id === key)
      : event.hook_event_name === "Interrupt" || agent === (session.agent?.id ?? "");
  for (const asked of askedIn(folderOf(dirs, session.id)))
    if (asked.by === "prompt" && isOver(asked)) await closePassed(dirs, asked, event);
}

/** Closes a call whose host is gone. It may have died in the middle of the call, so that it ran is never ruled out lightly. */
export async function closeOrphan(dirs: Dirs, asked: AskedCall): Promise<void> {
  const { by, process, call, at } = asked;
  const hostWas = (status: "busy" | "waiting"): unknown =>
    process && statusSince(process.presence, call.session, status, at);
  await observe(dirs, asked, (known) => {
    if (isTaken(known)) return {};
    if (by === "prompt" && asked.shown && hostWas("busy")) return byHost(asked, "approved");
    return by === "hold" || hostWas("waiting") ? { ran: false } : {};
  });
  retireAsked(dirs, asked);
}

/** Closes all that a session has left open. */
export async function closeSession(dirs: Dirs, session: string): Promise<void> {
  const folder = folderOf(dirs, session);
  for (const asked of askedIn(folder)) await closeOrphan(dirs, asked);
  rmSync(folder, { recursive: true, force: true });
}

/** A host that is killed sends no last event. A run outlives its hosts, and closes its own calls. */
export async function closeOrphans(dirs: Dirs): Promise<void> {
  for (const name of attempt(() => readdirSync(askedDir(dirs))) ?? []) {
    for (const asked of askedIn(join(askedDir(dirs), name))) {
      const { process, call } = asked;
      if (process && !call.run && !isRunning(process.pid, process.birth)) await closeOrphan(dirs, asked);
    }
  }
}
