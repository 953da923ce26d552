import { readdirSync } from "node:fs";
import { join } from "node:path";
import { trustsNotes } from "../../config/trust.ts";
import { attempt } from "../../lib/errors.ts";
import { stampOf, writeAtomic } from "../../lib/fs/files.ts";
import { shortHash } from "../../lib/hash.ts";
import { memo } from "../../lib/memo.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { derived } from "./derived.ts";
import type { Note, NoteMetadata } from "./note.ts";
import { folderOf } from "./places.ts";
import { readVault, type Vault } from "./vault.ts";
import { projectVault } from "./worktrees.ts";

export interface Notes {
  all: Note[];
  /** Those that no other note replaces. */
  current: Note[];
  /** Those that a session may be given. */
  trusted: Note[];
  /** How many of the project's wait for `trust`. */
  untrusted: number;
  problems: string[];
}

const ownDir = ({ dirs }: Workspace): string => join(dirs.state, "own-notes");

const fingerprint = derived(({ text, tags, paths, pinned, replaces }: NoteMetadata & { text: string }) =>
  shortHash(JSON.stringify([text, tags, paths, pinned, replaces])),
);

/** What this user saved needs no trust, for as long as it says the same. */
export const markOwn = (workspace: Workspace, note: NoteMetadata & { text: string }): void =>
  writeAtomic(join(ownDir(workspace), fingerprint(note)), "");

function withoutReplaced(notes: Note[]): Note[] {
  const successors = new Map(notes.flatMap((note) => note.replaces.map((id) => [id, note] as const)));
  return notes.filter((note) => {
    const successor = successors.get(note.id);
    // Of two that replace each other the newer stays, and so does one that names itself.
    return !successor || (note.replaces.includes(successor.id) && note.at >= successor.at);
  });
}

function combine(project: Vault, user: Vault, workspace: Workspace): Notes {
  const all = [...project.notes, ...user.notes];
  const current = withoutReplaced(all);
  const problems = [...project.problems, ...user.problems];
  if (trustsNotes(workspace.policy.pin)) return { all, current, trusted: current, untrusted: 0, problems };
  const own = new Set(attempt(() => readdirSync(ownDir(workspace))));
  const allowed = all.filter((note) => note.scope === "user" || (own.size && own.has(fingerprint(note))));
  return { all, current, trusted: withoutReplaced(allowed), untrusted: all.length - allowed.length, problems };
}

const combined = derived((_project: Vault) => derived((_user: Vault) => memo<Notes>(1)));

/** The project's notes and the user's. The same object is returned until something behind it changes. */
export async function notesIn(workspace: Workspace, hurried = false): Promise<Notes> {
  const project = await projectVault(workspace, hurried);
  const user = await readVault(folderOf("user", workspace), "user", hurried);
  const trust = trustsNotes(workspace.policy.pin) ? "trusted" : stampOf(ownDir(workspace));
  return combined(project)(user)("", trust, () => combine(project, user, workspace));
}
