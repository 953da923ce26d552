import { realpathSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { Failure, UsageError } from "../../lib/errors.ts";
import { statOf, writeAtomic } from "../../lib/fs/files.ts";
import { branchOf } from "../../lib/git/repo.ts";
import { randomHex, shortHash } from "../../lib/hash.ts";
import { findSecrets } from "../../lib/secrets/mask.ts";
import { didYouMean } from "../../lib/text/suggest.ts";
import { positionAt } from "../../lib/text/text.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { projectPath } from "./by-path.ts";
import { formatNote, maxNoteBytes, type Note, type NoteMetadata, noteEnding, parseNote, plainText } from "./note.ts";
import { markOwn, notesIn } from "./notes.ts";
import { safeText } from "./passages.ts";
import { folderOf, repositoryFolder, type Scope } from "./places.ts";
import { rivalsOf } from "./rivals.ts";

/** The note with this id or this file. A part of an id is only a hint, because forgetting cannot be undone. */
function noteNamed(name: string, notes: Note[]): Note {
  const id = name.replace(noteEnding, "");
  const exact = notes.filter((note) => note.id === id || note.file === resolve(name));
  const [found, other] = exact;
  if (found && other) throw new Failure(`Both the project and the user have a note "${id}". Give its file's path.`);
  if (found) return found;
  const ids = notes.map((note) => note.id);
  const longer = ids.filter((known) => id && known.includes(id));
  const hint = longer.length === 1 ? ` Did you mean "${longer[0]}"?` : didYouMean(id, ids);
  throw new Failure(`There is no note "${id}".${hint || " `tenterhook memory list` shows the ids."}`);
}

/** Paths are given from the current folder, and kept from the top of the project. */
function fromRoot(path: string, { cwd, project }: Workspace): string {
  return projectPath(project.root, resolve(realpathSync.native(cwd), path)) || "**";
}

async function refuseSecrets(text: string, facts: NoteMetadata): Promise<void> {
  const [secret] = await findSecrets([text, ...facts.tags, ...facts.paths].join("\n"));
  if (!secret) return;
  const where = secret.start < text.length ? `on line ${positionAt(text, secret.start).line}` : "in a tag or a path";
  throw new Failure(
    `The note holds a secret (${secret.name}) ${where}, so it was not saved. Say where the secret is kept instead.`,
  );
}

const slugOf = (text: string): string =>
  (
    text
      .slice(0, 200)
      .normalize("NFKD")
      .toLowerCase()
      .replace(/\p{M}|'/gu, "")
      .match(/[a-z\d]+/g) ?? ["note"]
  )
    .slice(0, 4)
    .join("-")
    .slice(0, 32);

const union = (a: string[], b: string[] = []): string[] => [...new Set([...a, ...b])];

export type Saved = Pick<Note, "id" | "scope" | "file" | "text"> & { mayReplace: Pick<Note, "id" | "text">[] };

/** Saving the same text again adds to the first note, and makes no second one. */
export async function addNote(source: string, scope: Scope, given: NoteMetadata, workspace: Workspace): Promise<Saved> {
  const text = plainText(source);
  if (!text) throw new UsageError("The note is empty. Give its text as an argument or on stdin.");
  if (text.includes("\0")) throw new Failure("The note is not UTF-8 text, so it was not saved.");
  await refuseSecrets(text, given);
  const { all, current } = await notesIn(workspace);
  const replaces = given.replaces.map((name) => noteNamed(name, all).id);

  const folder = scope === "project" ? repositoryFolder(workspace) : folderOf(scope, workspace);
  let id = `${slugOf(text)}-${shortHash(text).slice(0, 6)}`;
  const hasId = (note: Note): boolean => note.id === id && note.scope === scope;
  const same = current.find((note) => hasId(note) && note.text === text);
  if (!same && (all.some(hasId) || statOf(join(folder, `${id}.md`)))) id = `${slugOf(text)}-${randomHex(4)}`;
  const file = same?.file ?? join(folder, `${id}.md`);

  const { repo } = workspace.project;
  const paths = given.paths.map((path) => fromRoot(path, workspace));
  const facts: NoteMetadata = {
    tags: union(given.tags, same?.tags),
    paths: union(paths, same?.paths),
    pinned: given.pinned || Boolean(same?.pinned),
    replaces: union(replaces, same?.replaces).filter((other) => other !== id),
    branch: scope === "project" && repo ? branchOf(repo) : undefined,
  };
  const content = formatNote(text, facts, Date.now());
  if (Buffer.byteLength(content) > maxNoteBytes) throw new Failure("The note is over the limit of 4 MiB.");
  if (scope === "project") markOwn(workspace, await parseNote(content));
  writeAtomic(file, content, { durable: true });
  const rivals = (await rivalsOf({ text, paths: facts.paths }, current)).filter(
    (note) => !facts.replaces.includes(note.id),
  );
  const mayReplace = await Promise.all(
    rivals.slice(0, 5).map(async (note) => ({ id: note.id, text: await safeText(note) })),
  );
  return { id, scope, file, text, mayReplace };
}

/** Deletes these notes, or none if a name is unknown. */
export async function forgetNotes(names: string[], workspace: Workspace): Promise<Note[]> {
  const { all } = await notesIn(workspace);
  const notes = names.map((name) => noteNamed(name, all));
  for (const { file } of notes) rmSync(file, { force: true });
  return notes;
}
