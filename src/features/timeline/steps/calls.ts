import type { Answer } from "../../../contract/answers.ts";
import { strictest } from "../../../contract/outcome.ts";
import { type Call, callKey } from "../../../sdk/call.ts";
import type { Ended } from "../../../sdk/ended.ts";
import type { FeatureExtras } from "../../../sdk/feature.ts";
import type { BaseContext } from "../../../sdk/hook.ts";
import { lacksRoom } from "../scan/large.ts";
import { isScanDue, sync } from "../scan/sync.ts";
import { openStore, type Store } from "../store/database.ts";
import { disown } from "./attribution.ts";
import { catchUpWith } from "./catch-up.ts";
import { markDoubts } from "./doubt.ts";
import { answersWhenBehind, type BeforeCall, noteAccepted } from "./held.ts";
import { addLabel, settleLabel } from "./labels.ts";
import { startsJob } from "./looks.ts";
import { closeCall, type NewCall, type OpenCall, openCall, openCalls } from "./open-calls.ts";
import { reachOf } from "./reach.ts";
import { forgetHeld, saveFirst } from "./save-first.ts";
import { tellOfLosses } from "./told.ts";
import { markPrompt, markStarted, type Visit, visit } from "./visits.ts";

type Context = BaseContext & FeatureExtras;

export type Told = Answer<"tellUser" | "tellModel">[];

/** Between turns nothing is at stake, and the scan goes on while the model thinks. */
const seamWaitMs = 250;

/** Hosts that run a batch side by side announce its calls within this time. An older call that is still open has ended unseen. */
const batchMs = 1000;

const endDelayMs = 5000;

const whoOf = ({ session }: Context): { host: string; session: string } => ({
  host: session.host,
  session: session.id,
});

const ofSession = (store: Store, { session }: Context): OpenCall[] =>
  openCalls(store).filter((call) => call.session === session.id && call.host === session.host);

const ofAgent = (store: Store, context: Context): OpenCall[] =>
  ofSession(store, context).filter(({ agent }) => (agent ?? undefined) === context.session.agent?.id);

const hasEndedUnseen = ({ kind, step, at }: OpenCall): boolean =>
  kind === "call" && (step !== null || Date.now() - at > batchMs);

/**
 * An event that was cancelled closes nothing: its scan stopped halfway, and the rest would be taken for the person's.
 * The relay cancels one when the daemon is silent for two seconds, and has another process answer it.
 */
async function close(store: Store, context: Context, calls: readonly OpenCall[], endedAt = Date.now()): Promise<Told> {
  const told: Told = [];
  if (calls.length && context.signal.aborted) return told;
  for (const call of calls) {
    const step = closeCall(store, call.id);
    await settleLabel(store, call.id, step !== undefined);
    if (!step) continue;
    await markDoubts(store, context, call, step, endedAt);
    told.push(...(await tellOfLosses(store, context, call, step)));
  }
  return told;
}

/** Closes the agent's calls for which no end came: they were refused or interrupted, or the host has no such event. */
export async function closeEarlierCalls(context: Context): Promise<Told> {
  const store = openStore(context.dirs);
  await catchUpWith(
    store,
    context,
    ofAgent(store, context).filter(({ kind }) => kind === "call"),
  );
  return close(store, context, ofAgent(store, context).filter(hasEndedUnseen));
}

const rowOf = (
  { session, call }: Context & { call: Call },
  { turn, root }: Visit,
): Omit<NewCall, "kind" | "reach"> => ({
  host: session.host,
  session: session.id,
  agent: session.agent?.id,
  pid: session.pid,
  turn,
  root,
  call_key: callKey(call),
  label: call.tool,
});

/** Saves all that the call could destroy, and from then on credits changes to it. Holds it back if that takes too long. */
export async function beginCall(
  context: BeforeCall,
  since: number,
): Promise<(Told[number] | Answer<"deny" | "ask">)[]> {
  const { call, outcome } = context;
  const store = openStore(context.dirs);
  const { visit: here, roots } = visit(store, context, whoOf(context));
  const own = ofAgent(store, context);
  const told = own.some(({ kind }) => kind === "call") ? await closeEarlierCalls(context) : [];
  const reach = reachOf(store, context, call, roots);
  const saved = await saveFirst(store, context, reach, since);
  // The process that has taken the event over opens the call.
  if (context.signal.aborted) return [];
  const behind = saved === "all" ? [] : answersWhenBehind(store, context, reach, saved);
  if (saved === "all" && lacksRoom(store))
    behind.push(
      ...(await (await import("./unsaved.ts")).answersWhenUnsaved(context, "the disk is nearly full", since)),
    );
  const verdict = strictest(behind) ?? outcome.verdict;
  if (verdict === "deny") return [...told, ...behind];
  forgetHeld(store, context.session.id);
  if (saved === "named" || (saved === "nothing" && !reach.saved.length)) reach.isAhead = true;
  const asked = verdict === "ask";
  const kinds = startsJob(call) ? (["job", "call"] as const) : (["call"] as const);
  const ids = store.write(() => {
    markStarted(store, here);
    // A call that was parked comes again under the same id.
    for (const { id, call_key, step } of own) if (call.id === call_key && step === null) closeCall(store, id);
    for (const { id, kind, resting } of own)
      if (resting && kind === "job") store.run("update calls set resting = 0 where id = ?", id);
    return kinds.map((kind) =>
      openCall(store, { ...rowOf(context, here), kind, reach, resting: asked && kind === "call" ? 1 : 0 }),
    );
  });
  await addLabel(store, context, ids, here.root);
  return [...told, ...behind];
}

export async function endCall(context: Context & { call: Call }, { ran, durationMs }: Ended): Promise<Told> {
  const store = openStore(context.dirs);
  const key = callKey(context.call);
  const endedAt = Date.now();
  // The end reaches us a little late, and the start is worked out from it.
  const startedAt = ran ? endedAt - (durationMs ?? Number.POSITIVE_INFINITY) - endDelayMs : Number.POSITIVE_INFINITY;
  const same = (): OpenCall[] =>
    ofSession(store, context).filter((call) => call.call_key === key && (call.kind === "call" || !ran));
  let open = same();
  // A call that was taken for ended, because the next one had come, was running beside it.
  if (ran && !open.length) open = await reopen(store, context).then(same);
  // Without ids, two calls that are alike have one key, and the older ends first.
  const calls = ran ? open.slice(-1) : open;
  const isSeen = await catchUpWith(store, context, calls);
  for (const { id, at, root, reach } of calls) {
    if (ran && reach.isAhead) noteAccepted(store, context);
    const step = store.value<number>("select step from calls where id = ?", id);
    if (step && at < startedAt) disown(store, step, root, Math.min(startedAt, Number.MAX_SAFE_INTEGER));
    if (step && ran) store.run("update steps set ended = 1 where id = ?", step);
  }
  // What the scan has yet to find is the call's too, so it stays open until the agent's next event.
  const isOver = ({ reach }: OpenCall): boolean => isSeen || !ran || !reach.runsPrograms;
  return close(store, context, calls.filter(isOver), endedAt);
}

async function reopen(store: Store, context: Context & { call: Call }): Promise<void> {
  const { call } = context;
  const { visit: here, roots } = visit(store, context, whoOf(context));
  // What its patterns fit now says nothing of what was there before.
  const reach = { ...reachOf(store, context, call, roots), expanded: [] };
  const id = openCall(store, { ...rowOf(context, here), kind: "call", reach });
  await addLabel(store, context, [id], here.root);
}

/** Records what the session's open calls did, and closes those that `isOver` picks. */
async function closeWhere(store: Store, context: Context, isOver: (call: OpenCall) => boolean): Promise<Told> {
  const calls = ofSession(store, context).filter(isOver);
  await catchUpWith(store, context, calls);
  return close(store, context, calls);
}

/** A subagent in the background goes on between its parent's turns. */
const isOwnTurns =
  ({ session }: Context) =>
  (call: OpenCall): boolean =>
    (call.agent ?? undefined) === session.agent?.id;

/** A session starts, or gets a prompt. */
export async function beginTurn(context: Context, prompted: boolean): Promise<Told> {
  const store = openStore(context.dirs);
  const { visit: here, roots } = visit(store, context, whoOf(context));
  const isOwn = isOwnTurns(context);
  forgetHeld(store, context.session.id);
  const told = await closeWhere(store, context, (call) =>
    call.kind === "job" ? call.resting === 1 : isOwn(call) && prompted,
  );
  const scanned = await sync(store, context, { roots, scan: isScanDue(store, here.root), waitMs: seamWaitMs });
  store.write(() => {
    if (scanned) markStarted(store, here);
    if (prompted) markPrompt(store, here);
  });
  return told;
}

/** A turn ends. `jobsGoOn` is false where the host says that nothing runs in the background. */
export async function endTurn(context: Context, jobsGoOn: boolean): Promise<Told> {
  const store = openStore(context.dirs);
  const isOwn = isOwnTurns(context);
  const jobs = ofSession(store, context).filter(({ kind, resting }) => kind === "job" && !resting);
  const told = await closeWhere(store, context, (call) => call.kind === "call" && (isOwn(call) || !jobsGoOn));
  await catchUpWith(store, context, jobs);
  if (jobs.length && context.signal.aborted) return told;
  for (const job of jobs) {
    const step = store.value<number>("select step from calls where id = ?", job.id);
    store.run("update calls set resting = 1, step = null where id = ?", job.id);
    if (step) told.push(...(await tellOfLosses(store, context, job, step)));
  }
  return told;
}

export async function endSession(context: Context): Promise<void> {
  const store = openStore(context.dirs);
  const calls = ofSession(store, context);
  // What is left open is closed once its host is seen to be gone.
  if (!(await catchUpWith(store, context, calls))) return;
  for (const call of calls) {
    const step = closeCall(store, call.id);
    if (step) await markDoubts(store, context, call, step, Date.now());
  }
}
