import { readdirSync, rmSync } from "node:fs";
import { runFile, runsDir } from "../features/approvals/parking.ts";
import type { Dirs } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { readJson, writeAtomic } from "../lib/fs/files.ts";
import type { Tree } from "../lib/git/tree.ts";
import { tryLock } from "../lib/lock.ts";
import type { InboxItem, RunFacts } from "./table.ts";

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

export const saveRecord = (dirs: Dirs, record: RunRecord): void =>
  writeAtomic(runFile(dirs, record.id, "run.json"), JSON.stringify(record), { durable: true });

export const readRecord = (dirs: Dirs, id: string): RunRecord | undefined => readJson(runFile(dirs, id, "run.json"));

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
