import { join } from "node:path";
import { appendJsonLines, readJsonLines } from "../../../lib/fs/jsonl.ts";
import { shortHash } from "../../../lib/hash.ts";
import type { Actor } from "../gates.ts";

/** What the timeline cannot tell of an agent. */
export interface Note {
  agent: string;
  /** `runs`: a call that can write. `starts`: the same, and it goes on in the background. `idle`: a teammate went idle. */
  kind: "runs" | "starts" | "idle";
  /** Files of installed packages that the call edits. The timeline leaves such folders out. */
  patches?: string[];
}

const fileOf = ({ dirs, session }: Actor): string =>
  join(dirs.state, "journals", `${shortHash(`${session.host}\0${session.id}`)}.jsonl`);

/** A file a session, not a table: a note follows most tool calls, and a hook's own process should not load SQLite for it. */
export function addNote(actor: Actor, note: Omit<Note, "agent">): void {
  appendJsonLines(fileOf(actor), [{ agent: actor.session.agent?.id ?? "", ...note }]);
}

/** What this session and its agents did. */
export const sessionNotes = (actor: Actor): Note[] => readJsonLines<Note>(fileOf(actor));

export const isCall = ({ kind }: Note): boolean => kind !== "idle";

/** The calls that can write: a subagent's own, or all of the session's. */
export const callsOf = (actor: Actor): Note[] =>
  sessionNotes(actor).filter((note) => isCall(note) && (actor.session.agent?.id ?? note.agent) === note.agent);
