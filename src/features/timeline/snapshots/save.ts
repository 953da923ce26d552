import { constants } from "node:fs";
import { chmod, copyFile, mkdtemp, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Dirs } from "../../../lib/dirs.ts";
import { codeOf, messageOf } from "../../../lib/errors.ts";
import { makePrivateDir } from "../../../lib/fs/files.ts";
import { logFailure } from "../../../lib/log.ts";
import { redact } from "../../../lib/secrets/redact.ts";
import { oneLine } from "../../../lib/text/text.ts";
import { dayOfUse, pruneSnapshots } from "./prune.ts";
import { type Entry, folderOf, formatVersion, type Snapshot, shelfOf, snapshotIds } from "./shelf.ts";
import { inBatches, survey } from "./survey.ts";

export interface SnapshotRequest {
  /** The top of the worktree. */
  root: string;
  /** What `undo --list` shows, such as the command. Secrets in it are masked. */
  label: string;
  /** Absolute, or relative to `root`. A folder stands for all that it holds. */
  paths: readonly string[];
  series?: string;
}

/** Neither is set when there was nothing at those paths. */
export interface Saved {
  snapshot?: Snapshot;
  /** Why nothing was saved, as a clause: "it is over the limit of 256 MiB for a snapshot". */
  unsaved?: string;
}

/** An entry, and for a file the place where its content is now. */
export type Sourced = Entry & { from?: string };

async function shelve(dirs: Dirs, draft: string): Promise<string> {
  for (let id = Number(snapshotIds(dirs)[0] ?? 0) + 1; ; id++) {
    try {
      await rename(draft, folderOf(dirs, String(id)));
      return String(id);
    } catch (error) {
      if (!["ENOTEMPTY", "EEXIST"].includes(codeOf(error) ?? "")) throw error;
    }
  }
}

/** Writes a snapshot whole or not at all. */
export async function writeSnapshot(
  dirs: Dirs,
  { root, label, series }: Omit<SnapshotRequest, "paths">,
  sources: readonly Sourced[],
): Promise<Snapshot> {
  makePrivateDir(shelfOf(dirs));
  const draft = await mkdtemp(join(shelfOf(dirs), "draft-"));
  try {
    const entries = await inBatches(sources, async ({ from, ...entry }, index): Promise<Entry> => {
      if (entry.kind !== "file") return entry;
      const copy = join(draft, String(index));
      await copyFile(from ?? resolve(root, entry.path), copy, constants.COPYFILE_FICLONE);
      await chmod(copy, 0o600);
      // The file may have grown since it was surveyed.
      return { ...entry, size: (await stat(copy)).size };
    });
    const files = entries.filter(({ kind }) => kind !== "folder");
    const header = {
      version: formatVersion,
      at: Date.now(),
      day: dayOfUse(dirs),
      root,
      label: await redact(label, 200, oneLine),
      series,
      files: files.length,
      bytes: entries.reduce((sum, entry) => sum + (entry.kind === "file" ? entry.size : 0), 0),
      sample: files.slice(0, 3).map(({ path }) => path),
    };
    await writeFile(join(draft, "entries.json"), JSON.stringify(entries), { mode: 0o600 });
    await writeFile(join(draft, "snapshot.json"), JSON.stringify(header), { mode: 0o600 });
    return { id: await shelve(dirs, draft), ...header };
  } catch (error) {
    await rm(draft, { recursive: true, force: true, maxRetries: 3 });
    throw error;
  }
}

/** Copies files, with their modes and links, into the state folder. Uses neither git nor the database. Never rejects. */
export async function saveSnapshot(dirs: Dirs, request: SnapshotRequest): Promise<Saved> {
  try {
    const root = await realpath(request.root);
    const entries = (await survey(root, request.paths)).filter(({ kind }) => kind !== "absent");
    if (!entries.length) return {};
    const snapshot = await writeSnapshot(dirs, { ...request, root }, entries);
    // A call waits for this, so the shelf is only read through once it may have grown by much.
    if (snapshot.bytes > 2 ** 22 || Number(snapshot.id) % 25 === 0)
      await pruneSnapshots(dirs).catch(logFailure(dirs, "snapshots"));
    return { snapshot };
  } catch (error) {
    return { unsaved: messageOf(error) };
  }
}
