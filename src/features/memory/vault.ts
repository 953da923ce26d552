import { type FSWatcher, readdirSync, watch } from "node:fs";
import { dirname, sep } from "node:path";
import { setImmediate } from "node:timers/promises";
import { attempt, messageOf } from "../../lib/errors.ts";
import { readText, stampOf, statOf } from "../../lib/fs/files.ts";
import { realPath } from "../../lib/fs/real-path.ts";
import { within } from "../../lib/paths.ts";
import { resident } from "../../lib/resident.ts";
import { eachInSlices } from "../../lib/slices.ts";
import { maxNoteBytes, type Note, noteEnding, parseNote } from "./note.ts";
import type { Scope } from "./places.ts";

/** The same object is returned until a file in the folder changes. */
export interface Vault {
  notes: Note[];
  problems: string[];
}

interface NoteFile {
  stamp: string;
  note?: Note;
  problem?: string;
}

interface OpenVault {
  vault: Vault;
  entries: Map<string, NoteFile>;
  watchers: FSWatcher[];
  /** The folder's stamp when it was last swept. Unset once a watcher reports a change. */
  quietSince?: string;
  sweptAt: number;
  usedAt: number;
  /** The sweep before this one. */
  turn: Promise<unknown>;
}

const open = resident("memory.vaults", () => new Map<string, OpenVault>());

/** Below this many files, looking at each is quicker than anyone would notice. */
const sweptAlways = 500;
/**
 * Only Linux reports a change before the writer goes on. On macOS each new watch restarts the one stream of all watches,
 * and the timeline would lose notices. On Windows a watch keeps the project's folder from being renamed.
 */
const isWatched = process.platform === "linux";
/** How long a sweep holds with no word of a change. Watchers miss what another machine writes to a shared disk. */
const sweepHoldsMs = isWatched ? 60_000 : 2000;

async function readNoteFile(folder: string, file: string, scope: Scope): Promise<Omit<NoteFile, "stamp">> {
  const stats = statOf(file);
  if (!stats?.isFile()) return { problem: "it is not a regular file" };
  if (stats.size > maxNoteBytes) return { problem: "it is over the limit of 4 MiB for a note" };
  const source = readText(file) ?? "";
  if (source.includes("\0")) return { problem: "it is not UTF-8 text" };
  const { date, problem, ...parsed } = await parseNote(source);
  const id = file
    .slice(folder.length + 1)
    .replace(noteEnding, "")
    .replaceAll(sep, "/");
  return { note: parsed.text ? { ...parsed, id, scope, file, at: date ?? stats.mtimeMs } : undefined, problem };
}

/** A clone can make a note a link to any file of the user's. */
function leavesProject(file: string, folder: string): boolean {
  return !statOf(file) || !within(dirname(dirname(folder)), realPath(file));
}

async function sweep(state: OpenVault, folder: string, scope: Scope): Promise<void> {
  for (const watcher of state.watchers.splice(0)) watcher.close();
  const changed = (): void => {
    state.quietSince = undefined;
  };
  state.quietSince = stampOf(folder);
  state.sweptAt = performance.now();

  const entries = new Map<string, NoteFile>();
  const reads: Promise<void>[] = [];
  const read = async (file: string, stamp: string, isLink: boolean): Promise<void> => {
    const entry =
      isLink && scope === "project" && leavesProject(file, folder)
        ? { problem: "it is a link that leads out of the project" }
        : await readNoteFile(folder, file, scope).catch((error: unknown) => ({ problem: messageOf(error) }));
    entries.set(file, { ...entry, stamp });
  };
  const folders = state.quietSince ? [folder] : [];
  for (const parent of folders) {
    const watcher = isWatched && attempt(() => watch(parent, { persistent: false }, changed).on("error", changed));
    if (watcher) state.watchers.push(watcher);
    else if (isWatched) changed();
    await eachInSlices(attempt(() => readdirSync(parent, { withFileTypes: true })) ?? [], (item) => {
      const file = parent + sep + item.name;
      if (item.name.startsWith(".")) return;
      if (item.isDirectory()) folders.push(file);
      if (item.isDirectory() || !noteEnding.test(item.name)) return;
      const stamp = stampOf(file);
      const known = state.entries.get(file);
      if (known?.stamp === stamp) entries.set(file, known);
      else reads.push(read(file, stamp, item.isSymbolicLink()));
    });
  }
  await Promise.all(reads);
  if (!reads.length && entries.size === state.entries.size) return;
  state.entries = entries;
  state.vault = {
    notes: [...entries.values()].flatMap(({ note }) => note ?? []),
    problems: [...entries].flatMap(([file, { problem }]) => (problem ? `${file}: ${problem}.` : [])),
  };
}

async function refresh(state: OpenVault, folder: string, scope: Scope, hurried: boolean): Promise<Vault> {
  const exact = isWatched && state.entries.size > sweptAlways;
  // A watcher's report may still stand behind this request.
  if (exact && !hurried) await setImmediate().then(() => setImmediate());
  const unchanged = state.quietSince === stampOf(folder) && performance.now() - state.sweptAt < sweepHoldsMs;
  if (!unchanged || !(exact || hurried)) await sweep(state, folder, scope);
  return state.vault;
}

/** The notes in a folder, as its files are now. `hurried` is for a tool call, which cannot wait for a look at each. */
export function readVault(folder: string, scope: Scope, hurried = false): Promise<Vault> {
  const state = open().get(folder) ?? {
    vault: { notes: [], problems: [] },
    entries: new Map(),
    watchers: [],
    sweptAt: 0,
    usedAt: 0,
    turn: Promise.resolve(),
  };
  open().set(folder, state);
  state.usedAt = performance.now();
  const fresh = state.turn.then(() => refresh(state, folder, scope, hurried));
  state.turn = fresh.catch(() => {});
  return fresh;
}

/** Lets go of the vaults that nobody has read for `ms`, and says whether none is left. */
export function closeIdleVaults(ms: number): boolean {
  for (const [folder, { usedAt, watchers }] of open()) {
    if (performance.now() - usedAt < ms) continue;
    for (const watcher of watchers) watcher.close();
    open().delete(folder);
  }
  return open().size === 0;
}
