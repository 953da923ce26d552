import { readdirSync, rmSync } from "node:fs";
import * as v from "valibot";
import { runFile, runsDir } from "../features/approvals/parking.ts";
import type { Dirs } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { writeAtomic } from "../lib/fs/files.ts";
import type { Tree } from "../lib/git/tree.ts";
import { tryLock } from "../lib/lock.ts";
import { readStored, type Stored } from "../store/json.ts";
import { type InboxItem, type RunFacts, storedFacts } from "./table.ts";

/** All that picking a run up again needs. It holds neither the prompt nor the environment, and goes when the run ends. */
export interface RunRecord {
  id: string;
  session: string;
  name: string;
  cwd: string;
  hostFlags: string[];
  startedAt: number;
  /** When the time limit is reached. */
  endsAt?: number;
  budgetUsd?: number;
  /** Started by `serve`, which also picks it up. */
  scheduled?: boolean;
  /** The address of the hub that holds its calls. */
  hub?: string;
  /** The worktree at the start. */
  tree?: Tree;
  /** Set while a host is at work. */
  hostPid?: number;
  /** The id of the call that it is parked on. */
  parkedOn?: string;
  costUsd: number;
  refused: RunFacts["refused"];
  /** Set once it has ended, and only the delivery is left. */
  result?: InboxItem;
}

const storedRecord: Stored<RunRecord> = v.object({
  id: v.string(),
  session: v.string(),
  name: v.string(),
  cwd: v.string(),
  hub: v.optional(v.string()),
  parkedOn: v.optional(v.string()),
  hostFlags: v.array(v.string()),
  startedAt: v.number(),
  costUsd: v.number(),
  endsAt: v.optional(v.number()),
  budgetUsd: v.optional(v.number()),
  hostPid: v.optional(v.number()),
  scheduled: v.optional(v.boolean()),
  tree: v.optional(
    v.object({ id: v.string(), head: v.string(), dirty: v.array(v.custom<Tree["dirty"][number]>(Array.isArray)) }),
  ),
  refused: v.array(v.object({ summary: v.string(), reason: v.string() })),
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
});

export const saveRecord = (dirs: Dirs, record: RunRecord): void =>
  writeAtomic(runFile(dirs, record.id, "run.json"), JSON.stringify(record), { durable: true });

export const readRecord = (dirs: Dirs, id: string): RunRecord | undefined =>
  readStored(storedRecord, runFile(dirs, id, "run.json"));

export const removeRecord = (dirs: Dirs, id: string): void =>
  rmSync(runFile(dirs, id, ""), { recursive: true, force: true });

/** Makes this process the one that drives the run. The patience outlasts another's look at the lock. */
export const claim = (dirs: Dirs, id: string, patienceMs = 300): (() => void) | undefined =>
  tryLock(runFile(dirs, id, "lock"), patienceMs);

/** The run has not ended, and no process drives it. */
export function isAbandoned(dirs: Dirs, id: string): boolean {
  const release = /^\w+$/.test(id) && readRecord(dirs, id) && claim(dirs, id, 0);
  if (release) release();
  return Boolean(release);
}

/** Oldest first. */
export const unfinishedRuns = (dirs: Dirs): RunRecord[] =>
  (attempt(() => readdirSync(runsDir(dirs))) ?? [])
    .flatMap((id) => readRecord(dirs, id) ?? [])
    .sort((a, b) => a.startedAt - b.startedAt);
