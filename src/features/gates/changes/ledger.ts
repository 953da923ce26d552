import { statOf } from "../../../lib/fs/files.ts";
import { shortHash } from "../../../lib/hash.ts";
import { joinPath } from "../../../lib/paths.ts";
import {
  changedBetween,
  changesBy,
  contentOf,
  counts,
  type FileChange,
  isFollowed,
  type Moment,
  sessionStart,
  type Version,
} from "../../timeline/api.ts";
import { type Actor, gatesOf, type Site, stateFor, whoOf } from "../gates.ts";
import { roleByPath } from "../weakening/check-files.ts";
import type { Change, FileVersion } from "./change.ts";
import { installedIn, type Mark, markNow } from "./content.ts";
import { callsOf } from "./journal.ts";
import { bearingOn } from "./prose.ts";
import { changesSinceCommit, commitOf } from "./since-commit.ts";

/** Where one actor stands in one worktree, or on one branch. What it has changed there is asked of the timeline. */
export interface Ledger {
  startedAt: number;
  /** Where the actor started, and where the work that is now judged did. Absent where that was not seen. */
  start?: Mark;
  base?: Mark;
  /** The last reading. */
  read?: Mark;
  /** For work that the timeline has not seen: the commit that it is compared with. Empty before the first commit. */
  commit?: string;
  /** Nobody saw the start, so the changes since `commit` may be anyone's. */
  assumed?: boolean;
  /** Stands for the changes since `commit` at the last reading. */
  stamp?: string;
  /** Work that the session did in another worktree may have been merged into this one. */
  merged?: boolean;
  /** Saved results that a check rewrote while it ran on the actor's changes. They count among those changes. */
  rewritten?: string[];
  /** How many calls that can write the actor had made at the last reading, and at the base. */
  calls: number;
  baseCalls: number;
  /** The folders of installed packages at the start. */
  installed: string[];
  /** Goes up whenever the actor is found to have changed something. */
  revision: number;
  /** The revision at the person's last prompt, and the one whose diff was last read. */
  promptRevision?: number;
  examined?: number;
  /** The gates to run, by name. */
  owed: string[];
  /** Files that a concern of an earlier prompt was about. */
  reviewed?: string[];
  /** By gate, its first failure since the base: when, which tests, and how many ran. */
  failed?: Record<string, { moment?: Moment; names: string[]; ran: number }>;
}

/** One worktree or branch of an actor. */
export interface Work {
  actor: Actor;
  ledger: Ledger;
}

const keyOf = ({ project, branch }: Actor): string => `work ${project.root} ${branch?.name ?? ""}`;

export const loadLedger = (actor: Actor): Promise<Ledger | undefined> => stateFor(actor).get(keyOf(actor));

export const saveWork = ({ actor, ledger }: Work): Promise<void> => stateFor(actor).set(keyOf(actor), ledger);

export const newLedger = (actor: Actor, known: Partial<Ledger> = {}): Ledger => ({
  ...{ startedAt: Date.now(), calls: 0, baseCalls: 0, installed: installedIn(actor), revision: 0, owed: [] },
  ...known,
});

/** Takes the worktree as it is now for the actor's starting point. */
export async function openLedger(actor: Actor): Promise<Ledger> {
  const [mark, calls] = [await markNow(actor), callsOf(actor).length];
  const head = !mark && actor.project.repo ? { commit: (await commitOf(actor, "HEAD")) ?? "", assumed: true } : {};
  return newLedger(actor, { start: mark, base: mark, read: mark, calls, baseCalls: calls, ...head });
}

function fileVersion({ dirs }: Site, version: Version | undefined): FileVersion | undefined {
  if (version?.kind !== "file" && version?.kind !== "link") return undefined;
  const read = (): Promise<Buffer | undefined> => contentOf(dirs, version);
  return version.kind === "link"
    ? { id: version.target, read }
    : { id: version.hash ?? `${version.size}`, mode: version.mode & 0o777, read };
}

export const asChange = (site: Site, { path, before, after }: FileChange): Change => ({
  path,
  before: fileVersion(site, before),
  after: fileVersion(site, after),
});

/** A host that names its process is a live one, whose every call we see. In any other, a change needs no call. */
export const ownChanges = (actor: Actor, since?: Moment): ReturnType<typeof changesBy> =>
  changesBy(actor, whoOf(actor), { since, gaps: !actor.session.pid && !actor.session.agent });

/** A file that git ignores is no part of the work, unless a runner would load it. */
const isWork = (change: FileChange): boolean =>
  counts(change) ||
  (/^(settings|test)$/.test(roleByPath(change.path)) && !/(^|\/)(dist|build|out|lib|\.\w+)\//.test(change.path));

/**
 * After a slow first scan the timeline marks a session's start later than the gates do. Where a change needs no call,
 * what came in between is the actor's too.
 */
async function beforeMarkedStart(actor: Actor, from: Moment | undefined): Promise<FileChange[]> {
  if (from === undefined || actor.session.pid || actor.session.agent) return [];
  const marked = await sessionStart(actor, whoOf(actor));
  return marked !== undefined && marked > from ? changedBetween(actor, from, marked) : [];
}

/** What the actor has changed since a moment, or else since it started. */
export async function changesOf({ actor, ledger }: Work, since?: Moment, counted = isWork): Promise<Change[]> {
  if (ledger.commit !== undefined) return changesSinceCommit(actor, ledger.commit, actor.branch?.commit);
  if (!isFollowed(actor)) return [];
  const changes: FileChange[] = await ownChanges(actor, since);
  const from = since ?? ledger.start?.moment;
  const { merged, rewritten = [] } = ledger;
  const others = (merged || rewritten.length) && from !== undefined ? await changedBetween(actor, from) : [];
  const early = await beforeMarkedStart(actor, from);
  const all = [...early, ...others.filter(({ path }) => merged || rewritten.includes(path)), ...changes];
  return [...new Map(all.filter(counted).map((change) => [change.path, asChange(actor, change)])).values()];
}

/** The key of the worktree without `changes`, where that is just what it was at `mark`. */
export async function keyWithout(actor: Actor, changes: Change[], mark: Mark | undefined): Promise<string | undefined> {
  if (!mark || !isFollowed(actor)) return undefined;
  const own = new Map(changes.map(({ path, before }) => [path, before?.id]));
  const all = (await changedBetween(actor, mark.moment)).filter(isWork).map((change) => asChange(actor, change));
  return all.length === own.size && all.every(({ path, before }) => own.has(path) && own.get(path) === before?.id)
    ? mark.key
    : undefined;
}

/** Enters the saved results that have changed since the last reading, and says whether any is news. */
export async function noteRewritten({ actor, ledger }: Work): Promise<boolean> {
  const changed = ledger.read && ledger.commit === undefined ? await changedBetween(actor, ledger.read.moment) : [];
  const paths = changed
    .filter((change) => change.before && counts(change) && roleByPath(change.path) === "data")
    .flatMap(({ path }) => (ledger.rewritten?.includes(path) ? [] : path));
  if (paths.length) ledger.rewritten = [...(ledger.rewritten ?? []), ...paths].slice(0, 200);
  return paths.length > 0;
}

export const removedPackages = ({ actor, ledger }: Work): boolean =>
  ledger.installed.some((folder) => !statOf(joinPath(actor.project.root, folder)));

const stampOf = (changes: Change[]): string =>
  shortHash(JSON.stringify(changes.map(({ path, after }) => [path, after?.id])));

/** The paths that the actor has changed since the last reading, or `"any"` where that cannot be narrowed down. */
async function freshPaths(work: Work, mark: Mark | undefined, called: boolean): Promise<string[] | "any"> {
  const { actor, ledger } = work;
  if (ledger.commit !== undefined) {
    const changes = await changesOf(work);
    const [known, stamp] = [ledger.stamp, mark?.key ?? stampOf(changes)];
    ledger.stamp = stamp;
    const acted = called || actor.branch || !actor.session.pid || (ledger.revision === 0 && !known && mark);
    if (stamp === known || !acted) return [];
    // With no start to compare with, a commit hides the change that it holds.
    return changes.length
      ? changes.map(({ path }) => path)
      : called && (ledger.assumed || ledger.revision)
        ? "any"
        : [];
  }
  if (!mark) return called ? "any" : [];
  const fresh = (await changesOf(work, ledger.read?.moment)).map(({ path }) => path);
  if (!called || !ledger.read || mark.key === ledger.read.key) return fresh;
  // A pull, a change of branch or an install is not the agent's change, but its work has not passed on the result.
  if (!ledger.revision && !removedPackages(work) && !(await changesOf(work)).length) return fresh;
  const moved = (await changedBetween(actor, ledger.read.moment)).filter(counts).map(({ path }) => path);
  return mark.packages === ledger.read.packages ? [...new Set([...fresh, ...moved])] : "any";
}

/**
 * Enters what has changed since the last reading, and so which gates are due. `atWork` is false at a prompt, when only
 * the actor's own calls can have added to its work. The caller saves the ledger.
 */
export async function updateLedger(work: Work, atWork = true): Promise<Work> {
  const { actor, ledger } = work;
  const calls = callsOf(actor).length;
  const called = calls !== ledger.calls;
  const mark = actor.branch ? undefined : await markNow(actor);
  const fresh = atWork || called ? await freshPaths(work, mark, called) : [];
  Object.assign(ledger, { read: mark, calls }, ledger.commit !== undefined && mark && { stamp: mark.key });
  if (!fresh.length) return work;
  ledger.revision++;
  for (const gate of gatesOf(actor.config).filter(({ name }) => !ledger.owed.includes(name))) {
    const applies = !actor.branch || gate.when !== "always";
    if (applies && (fresh === "any" || (await bearingOn(actor, gate, fresh)).length)) ledger.owed.push(gate.name);
  }
  return work;
}
