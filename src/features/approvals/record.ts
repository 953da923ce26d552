import { rmSync } from "node:fs";
import { join } from "node:path";
import type { HookEvent } from "../../contract/events.ts";
import type { Outcome } from "../../contract/outcome.ts";
import type { Dirs } from "../../lib/dirs.ts";
import { listFolder } from "../../lib/fs/files.ts";
import { logFailure } from "../../lib/log.ts";
import { birthOf, isRunning } from "../../lib/process/process.ts";
import { callKey } from "../../sdk/call.ts";
import type { AfterContext } from "../../sdk/ended.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { openTables } from "../../store/tables.ts";
import {
  type AskedCall,
  askedDir,
  askedIn,
  folderOf,
  noteRecord,
  readAsked,
  recordOf,
  retireAsked,
  saveAsked,
} from "./asked.ts";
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

const isAllowed = (known?: HeldCall): known is HeldCall & { state: "approved" } =>
  isTaken(known) && known.state === "approved";

/** An interrupt leaves a running call with no end. One that was allowed at the terminal was seen at work. */
const cutOff = ({ via }: HeldCall): Observation => (via === "terminal" ? { ran: true } : {});

/** What it means for the record that the call ran, or did not. */
function ending(asked: AskedCall, ran: boolean, known?: HeldCall): Observation {
  const settledElsewhere = isTaken(known) && !isLocalWay(known.via) && (!ran || known.state === "approved");
  return asked.by !== "prompt" || settledElsewhere ? { ran } : { ...byHost(asked, ran ? "approved" : "denied"), ran };
}

export async function afterCall(context: AfterContext): Promise<void> {
  const { dirs, session, call, ended } = context;
  const asked = readAsked(dirs, session.id, callKey(call));
  if (!asked) return;
  // Claude Code ends a call alike for an Escape at its prompt and for one while it runs. Its Interrupt event says which.
  const escaped = !ended.ran && ended.interrupted;
  if (escaped && asked.shown && !asked.agent && (await context.isRegistered("Interrupt"))) return;
  await observe(dirs, asked, (known) =>
    escaped && isAllowed(known) ? cutOff(known) : ending(asked, ended.ran, known),
  );
  retireAsked(dirs, asked);
}

/** A call that was denied has no end to wait for, and neither has one whose ask nobody is there to answer. */
export async function afterVerdict(context: FeatureContext<"PreToolUse"> & { outcome: Outcome }): Promise<void> {
  const { dirs, session, call, outcome } = context;
  const unanswerable = outcome.verdict === "ask" && !(session.attended && session.canAsk);
  const asked = (outcome.verdict === "deny" || unanswerable) && readAsked(dirs, session.id, callKey(call));
  if (!asked || recordOf(call)?.staysHeld) return;
  await observe(dirs, asked, (known) => ending(asked, false, known));
  // A program may yet answer the host's prompt.
  if (!unanswerable || !asked.call.call) retireAsked(dirs, asked);
}

const answerUnknown: Observation = {
  state: "withdrawn",
  via: "host",
  note: "The turn was interrupted with several prompts open, so this one's answer is not known.",
};

/** What Claude Code's reason for an interrupt says of a prompt that it showed, if anything. */
function byInterrupt(
  asked: AskedCall,
  { reason, via }: HookEvent<"Interrupt">,
  known?: HeldCall,
): Observation | undefined {
  if (!asked.shown || (isTaken(known) && !isLocalWay(known.via))) return undefined;
  // No prompt was open any more, so this one had its Yes. The call may not have got as far as its start.
  if (reason === "stop" && via === "terminal" && !isAllowed(known)) return byHost(asked, "approved");
  if (reason !== "permission_denied") return undefined;
  // The host is at work for a moment after this too, which on a slow machine looks like a Yes.
  if (!asked.followedAt) return ending(asked, false, known);
  return isAllowed(known) && (known.decidedAt ?? 0) <= asked.followedAt ? undefined : answerUnknown;
}

/** The host has moved on from a call whose end we did not see. That an allowed call's end is missing proves nothing. */
async function closePassed(dirs: Dirs, asked: AskedCall, event: TurnContext["event"]): Promise<void> {
  const interrupt = event.hook_event_name === "Interrupt" ? event : undefined;
  await observe(dirs, asked, (known) => {
    const told = interrupt && byInterrupt(asked, interrupt, known);
    if (told) return told;
    if (isAllowed(known)) return interrupt ? cutOff(known) : {};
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
    if (isAllowed(known)) return {};
    if (!isTaken(known) && by === "prompt" && asked.shown && hostWas("busy")) return byHost(asked, "approved");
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
  for (const name of listFolder(askedDir(dirs))) {
    for (const asked of askedIn(join(askedDir(dirs), name))) {
      const { process, call } = asked;
      if (process && !call.run && !isRunning(process.pid, process.birth)) await closeOrphan(dirs, asked);
    }
  }
}
