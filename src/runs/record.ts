import { rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { runFile, runsDir } from "../features/approvals/parking.ts";
import type { Dirs } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { listFolder, statOf, writeAtomic } from "../lib/fs/files.ts";
import { tryLock } from "../lib/lock.ts";
import { isRecord } from "../lib/text/text.ts";
import { readStored, type Stored } from "../store/json.ts";
import type { RunChange } from "./changes.ts";
import { type InboxItem, type RunFacts, storedFacts, withAllFacts } from "./table.ts";

/** All that picking a run up again needs. It holds neither a prompt nor the environment. */
export interface RunRecord {
  id: string;
  session: string;
  name: string;
  cwd: string;
  hostFlags: string[];
  startedAt: number;
  /** The time limit, which starts anew when a run that has ended is continued. */
  timeoutMs?: number;
  /** When it is reached. */
  endsAt?: number;
  /** How long the run lay ended before it was continued, in all. */
  idleMs?: number;
  budgetUsd?: number;
  /** Started by `serve`, which also picks it up. */
  scheduled?: boolean;
  /** The address of the hub that holds its calls. */
  hub?: string;
  /** The approvers of that hub may reply to it, stop it and resume it. */
  replies?: boolean;
  /** The commit that it started from. */
  head?: string;
  /** Its own worktree, and the checkout that it was started in. */
  worktree?: { folder: string; branch: string; from: string };
  /** Set while a host is at work. */
  hostPid?: number;
  /** The id of the call that it is parked on. */
  parkedOn?: string;
  /** Set while it waits for the model to be available again. */
  retryAt?: number;
  costUsd: number;
  refused: RunFacts["refused"];
  /** Both set once it has ended. */
  result?: InboxItem;
  changes?: RunChange[];
}

const optionalNumber = v.optional(v.number());

const storedRecord = v.object({
  id: v.string(),
  session: v.string(),
  name: v.string(),
  cwd: v.string(),
  hub: v.optional(v.string()),
  head: v.optional(v.string()),
  parkedOn: v.optional(v.string()),
  hostFlags: v.array(v.string()),
  startedAt: v.number(),
  costUsd: v.number(),
  timeoutMs: optionalNumber,
  endsAt: optionalNumber,
  idleMs: optionalNumber,
  retryAt: optionalNumber,
  budgetUsd: optionalNumber,
  hostPid: optionalNumber,
  scheduled: v.optional(v.boolean()),
  replies: v.optional(v.boolean()),
  worktree: v.optional(v.object({ folder: v.string(), branch: v.string(), from: v.string() })),
  refused: v.array(v.object({ summary: v.string(), reason: v.string() })),
  changes: v.optional(v.array(v.custom<RunChange>((change) => isRecord(change) && typeof change.path === "string"))),
  result: v.optional(
    v.intersect([
      storedFacts,
      v.object({
        id: v.string(),
        machine: v.string(),
        session: v.string(),
        project: v.string(),
        name: v.string(),
        result: v.string(),
        at: v.number(),
        verified: v.boolean(),
      }),
    ]),
  ),
}) satisfies Stored<Omit<RunRecord, "result">>;

function read(file: string): RunRecord | undefined {
  const record = readStored(storedRecord, file);
  return record && { ...record, result: record.result && withAllFacts(record.result) };
}

/** Where the person started the run, which is what a relative path in its flags goes from. */
export const startedIn = ({ cwd, worktree }: RunRecord): string =>
  worktree ? worktree.from + cwd.slice(worktree.folder.length) : cwd;

const isId = (id: string): boolean => /^\w+$/.test(id);

export const saveRecord = (dirs: Dirs, record: RunRecord): void =>
  writeAtomic(runFile(dirs, record.id, "run.json"), JSON.stringify(record), { durable: true });

/** Of a run that has not ended. */
export const readRecord = (dirs: Dirs, id: string): RunRecord | undefined =>
  isId(id) ? read(runFile(dirs, id, "run.json")) : undefined;

/** Windows cannot remove a lock that is held. That goes when this is called again, after its release. */
export function removeRecord(dirs: Dirs, id: string): void {
  const remove = (name: string): void => rmSync(runFile(dirs, id, name), { recursive: true, force: true });
  for (const name of listFolder(runFile(dirs, id, ""))) if (name !== "lock") remove(name);
  attempt(() => remove(""));
}

const endedDir = (dirs: Dirs): string => join(dirs.state, "ended-runs");

export const endedFile = (dirs: Dirs, id: string, ending = "json"): string => join(endedDir(dirs), `${id}.${ending}`);

/** Keeps what a reply, a resume and a review need. */
export const saveEnded = (dirs: Dirs, record: RunRecord): void =>
  writeAtomic(endedFile(dirs, record.id), JSON.stringify(record), { durable: true });

/** The run as it was when it last ended. It may have been continued since. */
export const readEnded = (dirs: Dirs, id: string): RunRecord | undefined =>
  isId(id) ? read(endedFile(dirs, id)) : undefined;

export const findRecord = (dirs: Dirs, id: string): RunRecord | undefined =>
  readRecord(dirs, id) ?? readEnded(dirs, id);

/** Of all runs that are kept on this machine, ended or not. */
export function runIds(dirs: Dirs): string[] {
  const unfinished = listFolder(runsDir(dirs)).filter((id) => statOf(runFile(dirs, id, "run.json")));
  return [
    ...new Set([...unfinished, ...listFolder(endedDir(dirs)).flatMap((name) => name.match(/^\w+(?=\.json$)/) ?? [])]),
  ];
}

/** Makes this process the one that drives the run. The patience outlasts another's look at the lock. */
export const claim = (dirs: Dirs, id: string, patienceMs = 300): (() => void) | undefined =>
  tryLock(runFile(dirs, id, "lock"), patienceMs);

/** The run has not ended, and no process drives it. */
export function isAbandoned(dirs: Dirs, id: string): boolean {
  const release = readRecord(dirs, id) && claim(dirs, id, 0);
  if (release) release();
  return Boolean(release);
}

/** Oldest first. */
export const unfinishedRuns = (dirs: Dirs): RunRecord[] =>
  listFolder(runsDir(dirs))
    .flatMap((id) => readRecord(dirs, id) ?? [])
    .sort((a, b) => a.startedAt - b.startedAt);

/** `abandoned`: it has not ended, and its process is gone. */
export const runPhases = ["working", "abandoned", "ended"] as const;
export type RunPhase = (typeof runPhases)[number];

export const phaseOf = (dirs: Dirs, id: string): RunPhase =>
  isAbandoned(dirs, id) ? "abandoned" : readRecord(dirs, id) ? "working" : "ended";

export const askToStop = (dirs: Dirs, id: string): void => writeAtomic(runFile(dirs, id, "stop"), "");

export const isAskedToStop = (dirs: Dirs, id: string): boolean => statOf(runFile(dirs, id, "stop")) !== undefined;

export const forgetStop = (dirs: Dirs, id: string): void => rmSync(runFile(dirs, id, "stop"), { force: true });
