import { randomUUID } from "node:crypto";
import { realpathSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { openBackend } from "../features/approvals/backend/index.ts";
import { lastHeld, runIdFor } from "../features/approvals/parking.ts";
import type { HeldCall } from "../features/approvals/table.ts";
import { hubOf } from "../features/hub/connection.ts";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { attempt, Failure, messageOf } from "../lib/errors.ts";
import { readTree } from "../lib/git/tree.ts";
import { commandLineOf } from "../lib/process/ancestry.ts";
import { formatDuration } from "../lib/text/duration.ts";
import { clip, oneLine } from "../lib/text/text.ts";
import { openWorkspace } from "../runtime/workspace.ts";
import { deliver } from "./deliver.ts";
import { readHostFlags } from "./flags.ts";
import { findHost, runHost } from "./host.ts";
import { claim, type RunRecord, readRecord, removeRecord, saveRecord } from "./record.ts";
import { endOf, type HostEnd, refusalsOf, resultOf } from "./result.ts";
import type { InboxItem } from "./table.ts";

export interface Driver {
  env: Env;
  /** Stops a run that is at work, and leaves one that is parked to be picked up. */
  signal: AbortSignal;
  say(line: string): void;
}

export interface RunRequest {
  prompt: string;
  cwd: string;
  hostFlags: string[];
  name?: string;
  timeoutMs?: number;
  budgetUsd?: number;
  scheduled?: boolean;
}

const afterCrash = "This session was cut off. Check what was done already, then go on from there.";

/** By the clock, which unlike a timer goes on while a laptop sleeps. */
function abortAt(time: number | undefined): AbortSignal {
  const late = new AbortController();
  const look = (): void => {
    if (time === undefined) return;
    if (Date.now() >= time) late.abort();
    else setTimeout(look, Math.min(time - Date.now(), 10_000)).unref();
  };
  look();
  return late.signal;
}

/** Undefined if the run was left parked. `prompt` is given for its start only. */
async function work(
  record: RunRecord,
  { env, signal: stop, say }: Driver,
  prompt?: string,
): Promise<HostEnd | undefined> {
  const dirs = dirsOf(env);
  const late = abortAt(record.endsAt);
  const signal = AbortSignal.any([stop, late]);
  const announced = new Set<string>();
  const onHeld = ({ id, summary, state, expiresAt }: HeldCall): void => {
    if (state !== "pending" || announced.has(id) || expiresAt < Date.now()) return;
    announced.add(id);
    say(`Held for up to ${formatDuration(expiresAt - Date.now())}: ${clip(oneLine(summary), 200)}`);
    say(`Answer with \`tenterhook approve ${id}\` or \`tenterhook deny ${id}\`.`);
  };

  let words = "";
  const cutShort = (): HostEnd | undefined => {
    if (late.aborted) return { status: "timed out", words, detail: "The time limit was reached." };
    return record.parkedOn ? undefined : { status: "stopped", words, detail: "The run was told to stop." };
  };
  for (let first = prompt !== undefined; ; first = false) {
    const parked = record.parkedOn ? lastHeld(dirs, record.id) : undefined;
    if (parked) {
      onHeld(parked);
      const backend = await openBackend(await openWorkspace(record.cwd, env));
      const { state } = await backend.wait(parked, signal);
      if (!signal.aborted) say(`The call is ${state}. Resuming.`);
    }
    if (signal.aborted) return cutShort();

    const text = first ? (prompt ?? "") : parked ? "" : afterCrash;
    const hostRun = await runHost(record, await openWorkspace(record.cwd, env), {
      prompt: text,
      first,
      signal,
      onHeld,
    }).catch((error: unknown) => (signal.aborted ? undefined : Promise.reject(error)));
    if (!hostRun) return cutShort();
    const { result } = hostRun.stream;
    words = hostRun.stream.words || words;
    const deferred = result?.deferred_tool_use?.id;
    record.hostPid = undefined;
    record.parkedOn = deferred === lastHeld(dirs, record.id)?.call ? deferred : undefined;
    record.costUsd = Math.max(record.costUsd, result?.total_cost_usd ?? 0);
    record.refused.push(...(await refusalsOf(hostRun.stream, record.cwd, env)));
    saveRecord(dirs, record);
    // The host was cut off before it could park. The model has to make the call again.
    if (parked && hostRun.exit.stderr.includes("No deferred tool marker")) continue;
    if (!record.parkedOn) return signal.aborted ? cutShort() : endOf(hostRun, words);
  }
}

async function drive(record: RunRecord, driver: Driver, prompt?: string): Promise<InboxItem | undefined> {
  const dirs = dirsOf(driver.env);
  if (!record.result) {
    const end = await work(record, driver, prompt).catch((error: unknown): HostEnd => {
      // The cause may be mended, and the work so far is not to be lost for it.
      if (record.parkedOn)
        throw new Failure(`${messageOf(error)}\nThe run stays parked: \`tenterhook run --resume ${record.id}\`.`);
      return { status: "failed", words: "", detail: messageOf(error) };
    });
    if (!end) return undefined;
    record.result = await resultOf(record, end, await openWorkspace(record.cwd, driver.env));
    saveRecord(dirs, record);
  }
  await deliver(record.result, await openWorkspace(record.cwd, driver.env), driver.say);
  removeRecord(dirs, record.id);
  return record.result;
}

/** Runs Claude Code under the policy until it is done. Undefined if the run was left parked. */
export async function startRun(request: RunRequest, driver: Driver): Promise<InboxItem | undefined> {
  const { prompt, hostFlags, name = "", timeoutMs, budgetUsd, scheduled } = request;
  const { env, say } = driver;
  // Nobody reads a schedule's stderr, so its faults are left to become a result.
  if (!scheduled) {
    findHost(env);
    readHostFlags(hostFlags, request.cwd);
  }
  const cwd = attempt(() => realpathSync.native(request.cwd)) ?? request.cwd;
  const { dirs, project } = await openWorkspace(cwd, env);
  const session = randomUUID();
  const id = runIdFor(session);
  const release = claim(dirs, id);
  try {
    const startedAt = Date.now();
    const record: RunRecord = {
      ...{ id, session, name, cwd, hostFlags, startedAt, budgetUsd, scheduled, costUsd: 0, refused: [] },
      endsAt: timeoutMs && startedAt + timeoutMs,
      hub: hubOf(dirs, env)?.url,
      tree: await readTree({ cwd: project.root, env }).catch(() => undefined),
    };
    saveRecord(dirs, record);
    say(`Run ${id} started in ${cwd}.`);
    return await drive(record, driver, prompt);
  } finally {
    release?.();
  }
}

/** A host can outlive a `run` that was killed, and two must not work on one session. */
async function outlastHost({ id, session, hostPid }: RunRecord, { env, signal, say }: Driver): Promise<void> {
  for (let looks = 0; hostPid && !signal.aborted && (await commandLineOf(hostPid, env)).includes(session); looks++) {
    if (looks === 4) say(`The host of run ${id} is still at work, as process ${hostPid}. Waiting for it to end.`);
    await sleep(500);
  }
}

/** Picks up a run whose process is gone. */
export async function resumeRun(id: string, driver: Driver): Promise<InboxItem | undefined> {
  const dirs = dirsOf(driver.env);
  const release = claim(dirs, id);
  if (!release) throw new Failure(`Run ${id} is still being run by another process.`);
  try {
    const record = readRecord(dirs, id);
    if (!record) throw new Failure(`Run ${id} has ended. \`tenterhook inbox ${id}\` shows its result.`);
    if (record.hub !== hubOf(dirs, driver.env)?.url)
      throw new Failure(
        `Run ${id} holds its calls on ${record.hub ?? "this machine"}. Pick it up with the same connection.`,
      );
    driver.say(`Run ${id} picked up in ${record.cwd}.`);
    await outlastHost(record, driver);
    // The process may have died just as its host parked.
    record.parkedOn ??= lastHeld(dirs, id)?.call;
    return await drive(record, driver);
  } finally {
    release();
  }
}
