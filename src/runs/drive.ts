import { openBackend } from "../features/approvals/backend/index.ts";
import { lastHeld } from "../features/approvals/parking.ts";
import { headlineOf } from "../features/approvals/state.ts";
import type { HeldCall } from "../features/approvals/table.ts";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { Failure, messageOf } from "../lib/errors.ts";
import { formatDuration } from "../lib/text/duration.ts";
import { clip, oneLine } from "../lib/text/text.ts";
import { openWorkspace } from "../runtime/workspace.ts";
import { deliver } from "./deliver.ts";
import { runHost } from "./host.ts";
import { clockTime, outageOf, patienceMs, waitOut } from "./outage.ts";
import { isAskedToStop, type RunRecord, removeRecord, saveEnded, saveRecord } from "./record.ts";
import { endOf, finish, type HostEnd, refusalsOf } from "./result.ts";
import type { InboxItem } from "./table.ts";
import { ensureWorktree } from "./worktree.ts";

export interface Driver {
  env: Env;
  /** Stops a run that is at work, and leaves one that is parked to be picked up. */
  signal: AbortSignal;
  say(line: string): void;
}

/** The person's words for the session: its task, or a reply. */
export interface Prompt {
  text: string;
  /** The session starts with it. */
  first: boolean;
}

const afterCut = "This session was cut off. Check what was done already, then go on from there.";

/** Aborts with how the run ends: at its time limit, which goes by the clock as a laptop may sleep, or on `stop`. */
export function watchLimits(record: RunRecord, env: Env): { signal: AbortSignal; close(): void } {
  const over = new AbortController();
  const look = (): void => {
    if (isAskedToStop(dirsOf(env), record.id)) over.abort({ status: "stopped", detail: "The run was told to stop." });
    if (record.endsAt && Date.now() >= record.endsAt)
      over.abort({ status: "timed out", detail: "The time limit was reached." });
  };
  const timer = setInterval(look, 250);
  look();
  return { signal: over.signal, close: () => clearInterval(timer) };
}

function heldAnnouncer(say: Driver["say"]): (held: HeldCall) => void {
  const announced = new Set<string>();
  return (held) => {
    const { id, state, expiresAt } = held;
    if (state !== "pending" || announced.has(id) || expiresAt < Date.now()) return;
    announced.add(id);
    say(`Held for up to ${formatDuration(expiresAt - Date.now())}: ${clip(oneLine(headlineOf(held)), 200)}`);
    say(`Answer with \`tenterhook approve ${id}\` or \`tenterhook deny ${id}\`.`);
  };
}

/** Starts one host after another until the agent is done. Undefined if the run was left to be picked up. */
async function work(
  record: RunRecord,
  driver: Driver,
  limits: AbortSignal,
  given?: Prompt,
): Promise<HostEnd | undefined> {
  const { env, say } = driver;
  const dirs = dirsOf(env);
  const signal = AbortSignal.any([driver.signal, limits]);
  const onHeld = heldAnnouncer(say);
  let words = "";
  let outage = { failures: 0, since: 0, detail: "the model to be available" };
  const cutShort = (): HostEnd | undefined => {
    if (limits.aborted) {
      const waited = record.retryAt ? ` It was waiting for ${outage.detail}.` : "";
      return { status: limits.reason.status, detail: limits.reason.detail + waited, words };
    }
    const stays = record.parkedOn || (record.retryAt && record.scheduled);
    return stays ? undefined : { status: "stopped", words, detail: "The run was told to stop." };
  };

  for (let prompt = given; ; prompt = undefined) {
    const parked = record.parkedOn ? lastHeld(dirs, record.id) : undefined;
    if (parked) {
      onHeld(parked);
      const backend = await openBackend(await openWorkspace(record.cwd, env));
      const { state } = await backend.wait(parked, signal);
      if (!signal.aborted) say(`The call is ${state}. Resuming.`);
    }
    if (record.retryAt) await waitOut(dirs, record, outage.detail, signal);
    if (signal.aborted) return cutShort();
    record.retryAt = undefined;

    const options = { prompt: prompt?.text ?? (parked ? "" : afterCut), first: prompt?.first ?? false, signal, onHeld };
    const hostRun = await ensureWorktree(record, { ...driver, signal })
      .then(async () => runHost(record, await openWorkspace(record.cwd, env), options))
      .catch((error: unknown) => (signal.aborted ? undefined : Promise.reject(error)));
    if (!hostRun) return cutShort();
    const { stream } = hostRun;
    words = stream.words || words;
    const deferred = stream.result?.deferred_tool_use?.id;
    record.hostPid = undefined;
    record.parkedOn = deferred === lastHeld(dirs, record.id)?.call ? deferred : undefined;
    record.costUsd = Math.max(record.costUsd, stream.result?.total_cost_usd ?? 0);
    record.refused.push(...(await refusalsOf(stream, record.cwd, env)));
    saveRecord(dirs, record);
    // The host was cut off before it could park. The model has to make the call again.
    if (record.parkedOn || (parked && hostRun.exit.stderr.includes("No deferred tool marker"))) continue;
    if (signal.aborted) return cutShort();

    const { failures, since } = stream.answered || !outage.since ? { failures: 0, since: Date.now() } : outage;
    const next = record.hostFlags.includes("--no-session-persistence") ? undefined : outageOf(stream, failures);
    if (!next) return endOf(hostRun, words);
    const detail = `${next.waitsFor}, ${next.isReset ? "at" : "with the next try at"} ${clockTime(next.retryAt)}`;
    if (record.endsAt ? next.isReset && next.retryAt > record.endsAt : next.retryAt > since + patienceMs) {
      const limit = record.endsAt
        ? "its time limit"
        : `the ${formatDuration(patienceMs)} that a run with no --timeout waits`;
      return { status: "timed out", words, detail: `It would have to wait for ${detail}, which is past ${limit}.` };
    }
    outage = { failures: failures + 1, since, detail };
    record.retryAt = next.retryAt;
    saveRecord(dirs, record);
    say(`Waiting for ${detail}.`);
  }
}

/** Takes a run that this process has claimed to its end, and delivers the result. Undefined if it was left to be picked up. */
export async function drive(record: RunRecord, driver: Driver, prompt?: Prompt): Promise<InboxItem | undefined> {
  const { env, say } = driver;
  const dirs = dirsOf(env);
  if (!record.result) {
    const limits = watchLimits(record, env);
    const end = await work(record, driver, limits.signal, prompt)
      .catch((error: unknown): HostEnd => {
        // The cause may be mended, and the work so far is not to be lost for it.
        if (record.parkedOn)
          throw new Failure(`${messageOf(error)}\nThe run stays parked: \`tenterhook run --resume ${record.id}\`.`);
        return { status: "failed", words: "", detail: messageOf(error) };
      })
      .finally(limits.close);
    if (!end) return undefined;
    Object.assign(record, await finish(record, end, await openWorkspace(record.cwd, env), say));
    saveRecord(dirs, record);
  }
  const { result, changes = [], worktree, cwd } = record;
  saveEnded(dirs, { ...record, parkedOn: undefined, retryAt: undefined, hostPid: undefined });
  if (result)
    await deliver(result, changes, await openWorkspace(result.worktree ? cwd : (worktree?.from ?? cwd), env), say);
  removeRecord(dirs, record.id);
  return result;
}
