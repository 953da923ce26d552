import { constants, lstatSync, mkdirSync, statfsSync } from "node:fs";
import { copyFile, mkdir, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import type { Dirs, Env } from "../../lib/dirs.ts";
import { attempt, codeOf } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { shortHash } from "../../lib/hash.ts";
import { limits } from "./limits.ts";
import { namesIn, onDisk } from "./paths.ts";

// Where the timeline cannot be written, work is kept as plain files in a temp folder: <path>/<time of saving>/<name>.

export interface UnsavedFile {
  path: string;
  size: number;
  mtimeMs: number;
}

/** What the copies leave free, so that they are not what fills a disk. */
const marginBytes = 16 * 2 ** 20;

/** The second is in memory on most Linux systems, so it has room when the only disk has none. */
export const spareFolders = (dirs: Dirs, env: Env): string[] =>
  [env.TMPDIR || tmpdir(), env.XDG_RUNTIME_DIR].flatMap((folder) =>
    folder ? join(folder, `tenterhook-unsaved-${shortHash(dirs.state)}`) : [],
  );

/** In a shared temp folder, another user may have taken the name. */
function makeOwnFolder(folder: string): boolean {
  attempt(() => mkdirSync(folder, { mode: 0o700 }));
  const stats = attempt(() => lstatSync(folder));
  if (!stats?.isDirectory()) return false;
  return !process.getuid || (stats.uid === process.getuid() && (stats.mode & 0o077) === 0);
}

const placeOf = (folder: string, { path, mtimeMs }: UnsavedFile): string =>
  join(folder, path.replace(/^(\w):/, "$1"), new Date(mtimeMs).toISOString().replaceAll(":", "."), basename(path));

/** Keeps a file's first version and its newest, or a database that changes with each call would fill the folder. */
async function thinOut(versions: string): Promise<void> {
  for (const name of (attempt(() => namesIn(versions)) ?? []).sort().slice(1, -1))
    await rm(onDisk(join(versions, name)), { recursive: true, force: true });
}

async function copyInto(folder: string, files: readonly UnsavedFile[], isLate: () => boolean): Promise<boolean> {
  if (!makeOwnFolder(folder)) return false;
  const due = files.filter((file) => statOf(placeOf(folder, file))?.size !== file.size);
  const { bavail, bsize } = statfsSync(folder);
  if (due.length && due.reduce((sum, { size }) => sum + size + bsize, marginBytes) > bavail * bsize) return false;
  for (const file of due) {
    if (isLate()) return false;
    const place = placeOf(folder, file);
    const draft = `${place}.${process.pid}.part`;
    if (file.size > limits.smallFile) await thinOut(dirname(dirname(place)));
    await mkdir(onDisk(dirname(place)), { recursive: true });
    try {
      await copyFile(onDisk(file.path), onDisk(draft), constants.COPYFILE_FICLONE);
      await rename(onDisk(draft), onDisk(place));
    } catch (error) {
      await rm(onDisk(draft), { force: true });
      // A file that is gone, or that this user cannot read, is past saving.
      if (!["ENOENT", "EACCES"].includes(codeOf(error) ?? "")) throw error;
    }
  }
  return true;
}

/** Gives the folder that now holds a copy of each file, if one had room in time. */
export async function keepSpareCopies(
  { dirs, env }: { dirs: Dirs; env: Env },
  files: readonly UnsavedFile[],
  isLate: () => boolean,
): Promise<string | undefined> {
  for (const folder of spareFolders(dirs, env))
    if (await copyInto(folder, files, isLate).catch(() => false)) return folder;
  return undefined;
}
