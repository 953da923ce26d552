import { join } from "node:path";
import { attempt } from "../../../lib/errors.ts";
import { readText, statOf } from "../../../lib/fs/files.ts";
import { git } from "../../../lib/git/git.ts";
import { changedFiles, readTree, type Tree, type TreeOptions, treeAt } from "../../../lib/git/tree.ts";
import { logFailure } from "../../../lib/log.ts";
import { matcherOfGlobs } from "../../../lib/text/globs.ts";
import { withTimeout } from "../../../lib/timeout.ts";
import { type State, stateOf } from "../../../store/state.ts";
import { type Actor, gatesOf, type Site } from "../gates.ts";
import { type Evidence, ownFiles } from "./blame.ts";
import {
  addNote,
  endOf,
  isCall,
  type Note,
  notesAfter,
  otherSessionsNotes,
  type Position,
  sessionNotes,
} from "./journal.ts";

/** What one actor has changed in one worktree, and which gates have yet to pass it. */
export interface Ledger {
  /** The tree that the actor started from. `assumed`: nobody saw it, and a commit stands in. */
  start: { id: string; at: number; head: string; assumed?: boolean };
  /** The last reading. Absent if the worktree could not be read. */
  tree?: Tree;
  readAt: number;
  /** Every call from before this time has ended and is accounted for. */
  settledAt: number;
  /** The same two moments in the session's journal. A ledger that version 0.1.0 stored has only the times. */
  readTo?: Position;
  settledTo?: Position;
  /** Goes up whenever the actor is found to have changed something. */
  revision: number;
  /** The revision at the person's last prompt. */
  promptRevision?: number;
  files: string[];
  /** Those changed for the current prompt. */
  recent: string[];
  /** Those that also hold someone else's uncommitted changes. */
  shared: string[];
  /** The gates to run, by name. */
  owed: string[];
}

/** Values of the actor, whichever worktree it is in. */
export const stateFor = ({ dirs, session }: Pick<Actor, "dirs" | "session">): State =>
  stateOf(dirs, ["gates", session.host, session.id, session.agent?.id ?? ""]);

export const mainAgent = (actor: Actor): Actor => ({ ...actor, session: { ...actor.session, agent: undefined } });

export const treeOptions = ({ project, env, signal }: Site): TreeOptions => ({ cwd: project.root, env, signal });

export const loadLedger = (actor: Actor): Promise<Ledger | undefined> =>
  stateFor(actor).get(`ledger ${actor.project.root}`);

export const saveLedger = (actor: Actor, ledger: Ledger): Promise<void> =>
  stateFor(actor).set(`ledger ${actor.project.root}`, ledger);

/** Undefined for a worktree that is too large or that git cannot read. Gates then run whenever a call may have written. */
export async function tryTree(site: Site, earlier?: Tree, timeoutMs = 30_000): Promise<Tree | undefined> {
  const read = (signal: AbortSignal): Promise<Tree> => readTree({ ...treeOptions(site), signal }, earlier);
  const tree = await withTimeout(timeoutMs, site.signal, read).catch(logFailure(site.dirs, "gates"));
  site.signal?.throwIfAborted();
  return tree;
}

/** With no gates the reading only serves a list of files, which is not worth a wait. */
async function reread(actor: Actor, ledger?: Ledger): Promise<Tree | undefined> {
  if (actor.config.gates?.length) return tryTree(actor, ledger?.tree);
  return ledger && !ledger.tree ? undefined : tryTree(actor, ledger?.tree, 3000);
}

function ledgerFrom(tree: Tree | undefined, at: number): Ledger {
  const start = { id: tree?.id ?? "", head: tree?.head ?? "", at };
  return { start, tree, readAt: at, settledAt: at, revision: 0, files: [], recent: [], shared: [], owed: [] };
}

/** Takes the worktree as it is now for the actor's starting point. */
export async function openLedger(actor: Actor): Promise<Ledger> {
  const [at, end] = [Date.now(), endOf(sessionNotes(actor))];
  return { ...ledgerFrom(await reread(actor), at), readTo: end, settledTo: end };
}

/** The ledger with every call up to its last reading accounted for. */
export const settled = (ledger: Ledger): Ledger => ({ ...ledger, settledAt: ledger.readAt, settledTo: ledger.readTo });

/** The calls that may explain a change which the ledger does not have yet. */
export const unsettledCalls = (notes: Note[], ledger: Ledger | undefined): Note[] =>
  (ledger?.settledTo
    ? notesAfter(notes, ledger.settledTo)
    : notes.filter(({ at }) => at >= (ledger?.settledAt ?? 0))
  ).filter(isCall);

/** Where a linked worktree left the main checkout's branch. */
async function forkPoint(actor: Actor, head: string): Promise<string> {
  const { root, key } = actor.project;
  if (root === key || !head) return head;
  const found = git(["merge-base", head, "main-worktree/HEAD"], treeOptions(actor));
  return (await found.catch(() => head)).trim();
}

/** The commit that a worktree was created at, if that happened after the session had started in the main checkout. */
async function createdAt(actor: Actor): Promise<string | undefined> {
  const { repo, root, key } = actor.project;
  if (!repo || root === key) return undefined;
  const session = await loadLedger({ ...mainAgent(actor), project: { root: key, key } });
  const born = statOf(join(repo.gitDir, "commondir"))?.mtimeMs ?? 0;
  if (!session || born < session.start.at) return undefined;
  return attempt(() => readText(join(repo.gitDir, "logs/HEAD")))?.match(/^\w+ (\w+)/)?.[1];
}

/** For an actor whose start here nobody saw: all that is not committed, or not on the main branch, may be its work. */
async function assumedLedger(actor: Actor, now: Tree | undefined): Promise<Ledger> {
  const parent = actor.session.agent && (await loadLedger(mainAgent(actor)));
  const created = await createdAt(actor);
  const commit = parent ? parent.start.head : (created ?? (await forkPoint(actor, now?.head ?? "")));
  const tree = now && (await treeAt(commit, treeOptions(actor)).catch(logFailure(actor.dirs, "gates")));
  const ledger = ledgerFrom(tree, 0);
  return { ...ledger, start: { ...ledger.start, at: Date.now(), assumed: !created } };
}

function evidenceFor(actor: Actor, ledger: Ledger, takes: Evidence["takes"]): Evidence {
  const { readAt } = ledger;
  const { root } = actor.project;
  const agent = actor.session.agent?.id;
  const notes = sessionNotes(actor);
  const here = notes.filter((note) => note.root === root && isCall(note));
  const siblings = here.filter((note) => agent && note.agent !== agent && note.at >= readAt);
  const own = unsettledCalls(notes, ledger).filter((note) => note.root === root && (!agent || note.agent === agent));
  return { root, own, others: [...siblings, ...otherSessionsNotes(actor, readAt)], takes };
}

const union = (a: string[], b: string[]): string[] => [...new Set([...a, ...b])];

function sharedFiles({ tree, files, shared }: Ledger, changed: string[], own: string[]): string[] {
  const [uncommitted, before, now] = [new Set(tree?.dirty.map(([path]) => path)), new Set(files), new Set(own)];
  const joined = changed.filter((path) =>
    now.has(path) ? uncommitted.has(path) && !before.has(path) : before.has(path),
  );
  return union(
    shared.filter((path) => uncommitted.has(path)),
    joined,
  );
}

/** Reads the worktree, and enters what the actor has changed since the last reading. The caller saves the result. */
export async function updateChangedFiles(
  actor: Actor,
  known: Ledger | undefined,
  takes: Evidence["takes"],
): Promise<Ledger> {
  const [readAt, readTo] = [Date.now(), endOf(sessionNotes(actor))];
  const tree = await reread(actor, known);
  if (known && tree && tree.id === known.tree?.id) return { ...known, tree, readAt, readTo };
  const ledger = known ?? (await assumedLedger(actor, tree));
  const changed =
    tree &&
    ledger.tree &&
    (await changedFiles(ledger.tree, tree, treeOptions(actor)).catch(logFailure(actor.dirs, "gates")));
  const evidence = evidenceFor(actor, ledger, known && takes === "an earlier call" ? "a call" : takes);
  const own = await ownFiles(changed ?? [], evidence);
  const called = evidence.own.length > 0;
  // With no start to compare with, a commit hides the change that it holds.
  const unknown = changed
    ? !known && !own.length && called && takes !== "an earlier call"
    : called || takes === "nothing";
  // With no list of changes, anyone may have edited the actor's files.
  const shared = changed ? sharedFiles(ledger, changed, own) : union(ledger.shared, ledger.files);
  const read = { ...ledger, tree, readAt, readTo, shared };
  if (!own.length && !unknown) return read;
  if (own.length) addNote(actor, { kind: "owns", paths: own.slice(0, 5000) });
  const due = gatesOf(actor.config).filter((gate) => unknown || own.some(matcherOfGlobs(gate.paths ?? [])));
  return {
    ...read,
    revision: ledger.revision + 1,
    files: union(ledger.files, own),
    recent: union(ledger.recent, own),
    owed: union(
      ledger.owed,
      due.map(({ name }) => name),
    ),
  };
}

/** A host that names its process is a live one, whose every call we see. What no call can explain is the person's edit. */
export const usualEvidence = ({ session }: Actor): Evidence["takes"] => (session.pid ? "a call" : "nothing");
