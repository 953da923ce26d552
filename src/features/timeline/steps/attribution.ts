import { lazy } from "../../../lib/memo.ts";
import { within } from "../../../lib/paths.ts";
import { dayOfUse, type Store } from "../store/database.ts";
import { absent, type Stored } from "../store/version.ts";
import { isAbandoned, longestCallMs, type OpenCall, openCalls } from "./open-calls.ts";

export interface Credit {
  step: number;
  /** As JSON, the host, session and agent of each other actor who may have made the change. */
  rivals?: string;
  /** A file tool named this very file, or a shell line did and it is in the worktree. */
  named?: boolean;
}

interface Change {
  path: string;
  version: Stored;
  changedAt?: number;
}

const gapLabel = "Outside any call";

/** A gap that has lasted this long ends, so that one step does not hold a whole day of the person's work. */
const longestGapMs = 10 * 60_000;

function gapStep(store: Store, root: string): number {
  const last = store.row<{ id: number; kind: string; at: number }>(
    "select id, kind, at from steps where root = ? order by id desc limit 1",
    root,
  );
  if (last?.kind === "gap" && Math.abs(Date.now() - last.at) < longestGapMs) return last.id;
  const sql = "insert into steps (kind, at, day, root, label) values ('gap', ?, ?, ?, ?)";
  return store.run(sql, Date.now(), dayOfUse(store), root, gapLabel);
}

/** A call gets its step with its first change, so one that changes nothing leaves no trace. */
function stepOf(store: Store, call: OpenCall): number {
  // A job's later changes are a step of their own, so that steps stay in the order of their changes.
  const isOvertaken =
    call.kind === "job" && call.step !== store.value("select max(id) from steps where root = ?", call.root);
  if (call.step && !isOvertaken) return call.step;
  call.step = store.run(
    `insert into steps (kind, at, day, root, label, host, session, agent, turn, call_key, call_id)
     select kind, ?, ?, root, label, host, session, agent, turn, call_key, id from calls where id = ?`,
    call.kind === "job" ? Date.now() : call.at,
    dayOfUse(store),
    call.id,
  );
  store.run("update calls set step = ? where id = ?", call.step, call.id);
  return call.step;
}

const actorOf = ({ host, session, agent }: OpenCall): string => JSON.stringify([host, session, agent]);

/** The length of the innermost of a call's roots that holds the path, or 0. */
const closeness = ({ reach }: OpenCall, path: string): number =>
  reach.runsPrograms ? Math.max(0, ...reach.roots.filter((root) => within(root, path)).map(({ length }) => length)) : 0;

/**
 * Tells whose step a change belongs to: the newest open call that names the path; else the newest that runs programs
 * nearest to it; else a job; else nobody's. Use it within one transaction.
 */
export function creditor(store: Store, gapRoot: string): (change: Change) => Credit {
  const calls = lazy(() => openCalls(store));
  const gap = lazy(() => gapStep(store, gapRoot));
  return ({ path, version, changedAt = 0 }) => {
    const possible = calls().filter((call) => changedAt - call.at < longestCallMs || !isAbandoned(call));
    // A call that was asked about, and that its agent has since followed with another, was most likely refused.
    const isRefused = (call: OpenCall): boolean =>
      call.resting === 1 && possible.some((other) => other.id > call.id && actorOf(other) === actorOf(call));
    const naming = possible.find(
      (call) =>
        call.kind !== "job" &&
        (call.names(path) || (!closeness(call, path) && call.mentions(path))) &&
        !isRefused(call),
    );
    if (naming) {
      const named = naming.mentions(path) && (!naming.reach.runsPrograms || closeness(naming, path) > 0);
      return { step: stepOf(store, naming), named };
    }
    const nearest = Math.max(1, ...possible.map((call) => closeness(call, path)));
    const running = possible.filter((call) => closeness(call, path) === nearest);
    // Between turns it is the person who edits files, and a job that removes them.
    const chosen =
      running.find(({ kind }) => kind !== "job") ?? running.find(({ resting }) => !resting || version === absent);
    const others = running.filter((call) => !chosen || (call.kind !== "job" && actorOf(call) !== actorOf(chosen)));
    const rivals = others.length ? `[${[...new Set(others.map(actorOf))]}]` : undefined;
    return { step: chosen ? stepOf(store, chosen) : gap(), rivals };
  };
}

/** Gives the changes that a step holds from before `time` to the person: its call was not yet running. */
export function disown(store: Store, step: number, root: string, time: number): void {
  if (!store.value("select 1 from changes where step = ? and at < ?", step, time)) return;
  store.write(() =>
    store.run("update changes set step = ? where step = ? and at < ?", gapStep(store, root), step, time),
  );
}
