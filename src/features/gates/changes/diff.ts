import { changedBetween, isFollowed, type Moment } from "../../timeline/api.ts";
import type { StandingConcern } from "../results.ts";
import { roleByPath } from "../weakening/check-files.ts";
import { type Change, type Edit, editOf } from "./change.ts";
import { changesOf, keyWithout, type Work } from "./ledger.ts";

/** A change under examination. */
export interface Diff {
  changes: Change[];
  edits: Edit[];
  /** The key of the content without the changes, if it is known. */
  startKey?: string;
  /** Files that earlier prompts changed, as they were when the session started and as they are. */
  earlierEdits?: Edit[];
}

const maxSourceFiles = 2000;

/** Reads the text of every file of the checks, and of the first source files. */
export async function editsOf(changes: Change[]): Promise<Edit[]> {
  const edits: Edit[] = [];
  let sources = 0;
  for (const change of changes.filter(({ path }) => !/(^|\/)node_modules\//.test(path))) {
    if (roleByPath(change.path) !== "source" || sources++ < maxSourceFiles) edits.push(await editOf(change));
  }
  return edits;
}

/**
 * The work since the base. A concern of an earlier prompt whose files have changed again is reopened: they are compared
 * with what they were before it arose, so that putting a test back is no new change to the checks.
 */
export async function diffOf(
  work: Work,
  standing: StandingConcern[],
): Promise<Diff & { since?: Moment; isSettled(concern: StandingConcern): boolean }> {
  const { actor, ledger } = work;
  const base = ledger.base?.moment;
  const changes = new Map((await changesOf(work, base)).map((change) => [change.path, change]));
  const byTimeline = ledger.commit === undefined && isFollowed(actor);
  const earlier = byTimeline
    ? standing.filter(({ since, sinceStart }) => !sinceStart && since !== undefined && since !== base)
    : [];
  const touched = new Set(earlier.length ? (await changedBetween(actor, base ?? 0)).map(({ path }) => path) : []);
  const reopened = earlier.filter(({ paths }) => paths.some((path) => touched.has(path)));
  const since = reopened.length ? Math.min(...reopened.map((concern) => concern.since ?? 0)) : base;
  const paths = new Set(reopened.flatMap((concern) => concern.paths));
  const sinceThen = new Map((paths.size ? await changesOf(work, since) : []).map((change) => [change.path, change]));
  for (const path of paths) {
    const change = sinceThen.get(path);
    if (change) changes.set(path, change);
    else changes.delete(path);
  }
  const list = [...changes.values()];
  const reviewed = new Set(ledger.reviewed);
  const older = (byTimeline && base !== ledger.start?.moment ? await changesOf(work) : []).filter(
    ({ path, before }) => before && !reviewed.has(path) && before.id !== changes.get(path)?.before?.id,
  );
  return {
    ...{ changes: list, edits: await editsOf(list), earlierEdits: await editsOf(older), since },
    startKey: byTimeline ? await keyWithout(actor, list, ledger.base) : undefined,
    isSettled: (concern) => earlier.includes(concern) && !reopened.includes(concern),
  };
}

/** Test files that were there at a moment, and are gone without being in the diff: they were new, and were dropped. */
export async function testsDroppedSince(work: Work, moment: Moment | undefined, { changes }: Diff): Promise<Change[]> {
  if (moment === undefined || work.ledger.commit !== undefined) return [];
  const since = await changesOf(work, moment);
  const isNewTest = ({ path, before }: Change): boolean => !before && roleByPath(path) === "test";
  // One that was written anew under another name is not dropped.
  if (since.some(isNewTest)) return [];
  return since.filter(
    ({ path, after }) => !after && roleByPath(path) === "test" && !changes.some((one) => one.path === path),
  );
}
