import { readdirSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Dirs } from "../../../lib/dirs.ts";
import { attempt } from "../../../lib/errors.ts";
import { statOf } from "../../../lib/fs/files.ts";
import { appendJsonLines, readJsonLines } from "../../../lib/fs/jsonl.ts";
import { shortHash } from "../../../lib/hash.ts";
import { intact, type Stored, word } from "../../../store/json.ts";
import type { Actor } from "../gates.ts";

/** One thing that an agent did in a worktree. Paths and times only. */
export interface Note {
  at: number;
  agent: string;
  root: string;
  /**
   * `writes`: a call names these paths as what it changes. `runs`: a call may change any file. `starts`: the same, and
   * it goes on in the background. `owns`: these paths were counted as the session's. `idle`: a teammate went idle.
   */
  kind: "writes" | "runs" | "starts" | "owns" | "idle";
  paths?: string[];
}

const storedNote: Stored<Note> = v.object({
  at: v.number(),
  agent: v.string(),
  root: v.string(),
  kind: word<Note["kind"]>(),
  paths: v.optional(v.array(v.string())),
});

const notesIn = (file: string): Note[] => intact(storedNote, readJsonLines(file));

const journalsDir = (dirs: Dirs): string => join(dirs.state, "journals");

const folderOf = ({ dirs, project }: Actor): string => join(journalsDir(dirs), shortHash(project.key));

const nameOf = ({ session }: Actor): string => `${shortHash(`${session.host}\0${session.id}`)}.jsonl`;

/** A file a session, not a table: a note follows most tool calls, and a hook's own process should not load SQLite for it. */
export function addNote(actor: Actor, note: Pick<Note, "kind"> & Partial<Note>): void {
  const whole: Note = { at: Date.now(), agent: actor.session.agent?.id ?? "", root: actor.project.root, ...note };
  appendJsonLines(join(folderOf(actor), nameOf(actor)), [whole]);
}

/** What this session and its agents did, in any worktree of the project. */
export const sessionNotes = (actor: Actor): Note[] => notesIn(join(folderOf(actor), nameOf(actor)));

/** A place in a session's journal. Times cannot serve: a call and a stop may share a millisecond, and clocks get set back. */
export interface Position {
  count: number;
  /** The time of the note before it, which shows whether the journal is still the same one. */
  lastAt?: number;
}

export const endOf = (notes: Note[]): Position => ({ count: notes.length, lastAt: notes.at(-1)?.at });

/** All of them, if the journal was deleted and begun again. */
export const notesAfter = (notes: Note[], { count, lastAt }: Position): Note[] =>
  notes[count - 1]?.at === lastAt ? notes.slice(count) : notes;

/** What other sessions did in this worktree. */
export function otherSessionsNotes(actor: Actor, since: number): Note[] {
  const [folder, own] = [folderOf(actor), nameOf(actor)];
  return (attempt(() => readdirSync(folder)) ?? [])
    .filter((name) => name !== own && (statOf(join(folder, name))?.mtimeMs ?? 0) >= since - 2000)
    .flatMap((name) => notesIn(join(folder, name)))
    .filter(({ at, root }) => at >= since && root === actor.project.root);
}

export const isCall = ({ kind }: Note): boolean => kind !== "owns" && kind !== "idle";
