import { dirname } from "node:path";
import { within } from "../../../lib/paths.ts";
import { isRunning } from "../../../lib/process/process.ts";
import { pathFits } from "../../../lib/text/wildcards.ts";
import type { StepRow } from "../store/changes.ts";
import { beside, type Store } from "../store/database.ts";

/** What a call may change. */
export interface Reach {
  /** The folders that are followed whole while it runs. */
  roots: string[];
  /** It may change any file in those, and not only what it names. */
  runsPrograms: boolean;
  /** What it names as changed. A folder stands for all that it holds. */
  named: string[];
  globs: string[];
  /** Those of the patterns that are outside the roots, and whose files are all in `saved`. */
  expanded: string[];
  /** What is looked at one by one, before it and after it. */
  saved: string[];
  /** The same for the files that links lead to from its roots. */
  linked?: string[];
  /** It was let go before its roots were saved. */
  isAhead?: boolean;
}

export const lookedAt = ({ saved, linked = [] }: Reach): string[] => [...saved, ...linked];

/** A call that has not been seen to end, a job that one left running, or an undo. */
export interface OpenCall
  extends Pick<StepRow, "id" | "at" | "root" | "label" | "host" | "session" | "agent" | "turn"> {
  kind: "call" | "job" | "undo";
  call_key: string;
  pid: number | null;
  /** Less likely to be at work: a job whose turn has ended, or a call that the person was asked about. */
  resting: number;
  step: number | null;
  reach: Reach;
  names(path: string): boolean;
  /** The path is one of those that are looked at one by one. */
  mentions(path: string): boolean;
}

export type NewCall = Pick<OpenCall, "kind" | "call_key" | "root" | "label" | "reach"> &
  Partial<Pick<OpenCall, "host" | "session" | "agent" | "turn" | "pid" | "resting">>;

/** With no process to ask, a call is taken to be over after this long. Claude Code's Bash tool allows ten minutes. */
export const longestCallMs = 30 * 60_000;
const longestOpenMs = 24 * 3_600_000;

/** What does not change while a call is open. Its label does, once: the step has the newer one. */
type Fixed = Omit<OpenCall, "resting" | "step">;

const fixedParts = beside(() => new Map<number, Fixed | undefined>());

function readFixed(store: Store, id: number): Fixed | undefined {
  const row = store.row<Omit<Fixed, "reach"> & { reach: string }>(
    "select id, kind, call_key, at, root, label, host, session, agent, turn, pid, reach from calls where id = ?",
    id,
  );
  if (!row) return undefined;
  const reach: Reach = JSON.parse(row.reach);
  const named = new Set(reach.named);
  const isNamed = (path: string): boolean => named.has(path) || (dirname(path) !== path && isNamed(dirname(path)));
  const fits = (path: string): boolean => reach.globs.some((glob) => pathFits(glob, path, { below: true }));
  const saved = new Set(lookedAt(reach));
  return { ...row, reach, names: (path) => isNamed(path) || fits(path), mentions: (path) => saved.has(path) };
}

/** Newest first. */
export function openCalls(store: Store): OpenCall[] {
  const rows = store.rows<Pick<OpenCall, "id" | "resting" | "step">>(
    "select id, resting, step from calls order by id desc",
  );
  const known = fixedParts(store);
  if (known.size > rows.length + 20) known.clear();
  return rows.flatMap((row) => {
    if (!known.has(row.id)) known.set(row.id, readFixed(store, row.id));
    const fixed = known.get(row.id);
    return fixed ? { ...fixed, ...row } : [];
  });
}

export const openCall = (store: Store, call: NewCall): number =>
  store.run(
    `insert into calls (kind, call_key, at, root, label, host, session, agent, turn, pid, resting, reach)
     values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    call.kind,
    call.call_key,
    Date.now(),
    call.root,
    call.label,
    call.host,
    call.session,
    call.agent,
    call.turn,
    call.pid,
    call.resting ?? 0,
    JSON.stringify(call.reach),
  );

/** Gives its step, if it changed anything. */
export const closeCall = (store: Store, id: number): number | undefined =>
  store.write(() => {
    const step = store.value<number>("select step from calls where id = ?", id);
    store.run("delete from calls where id = ?", id);
    return step;
  });

export const isAbandoned = ({ pid, at }: OpenCall): boolean =>
  pid ? !isRunning(pid) || Date.now() - at > longestOpenMs : Date.now() - at > longestCallMs;

/** Closes the calls of hosts that were killed, once all that they changed in these roots has been seen. */
export function closeAbandoned(store: Store, roots: readonly string[], scannedFrom: number): void {
  const isSeen = (path: string): boolean => roots.some((root) => within(root, path));
  for (const call of openCalls(store)) {
    const { reach, at } = call;
    if (at < scannedFrom && [...reach.roots, ...reach.saved].every(isSeen) && isAbandoned(call))
      closeCall(store, call.id);
  }
}
