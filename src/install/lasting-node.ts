import { copyFileSync, linkSync, realpathSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Dirs } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { makePrivateDir, statOf } from "../lib/fs/files.ts";
import { isWindows, slashed } from "../lib/paths.ts";
import { run } from "../lib/process/run.ts";

// Entries name Node by its path, as a host's PATH may hold no Node or an old one. But an upgrade by Homebrew, or an
// uninstall by nvm and its kin, removes the folder that Node runs from.

export const ownNodeFile = (dirs: Dirs): string => join(dirs.data, "node", isWindows ? "node.exe" : "node");

const isInVersionedFolder = (): boolean => /\d+\.\d+\.\d+/.test(realpathSync(process.execPath));

/** Homebrew keeps a link to each formula's current version. Its Node cannot be copied, for it loads libraries from there. */
function homebrewLink(): string | undefined {
  const link = process.execPath.replace(/\/Cellar\/([^/]+)\/[^/]+\//, "/opt/$1/");
  return link !== process.execPath && statOf(link) ? link : undefined;
}

/** A path to Node that outlasts an upgrade. */
export const lastingNode = (dirs: Dirs): string =>
  homebrewLink() ?? (statOf(ownNodeFile(dirs)) ? ownNodeFile(dirs) : process.execPath);

/** Keeps a hard link to a version manager's Node, or on another disk a copy, if it runs from there. */
export async function keepNode(dirs: Dirs): Promise<void> {
  const own = ownNodeFile(dirs);
  if (homebrewLink() || slashed(process.execPath) === slashed(own)) return;
  // One that is there is replaced and not removed, because entries name it.
  if (!isInVersionedFolder() && !statOf(own)) return;
  const draft = join(dirname(own), `${process.pid}.exe`);
  makePrivateDir(dirname(own));
  try {
    linkSync(realpathSync(process.execPath), draft);
  } catch {
    attempt(() => copyFileSync(process.execPath, draft));
  }
  const { code } = await run([draft, "--version"], { cwd: dirname(own), env: {}, timeoutMs: 20_000 });
  // Windows cannot replace a program that runs, and the earlier Node then stays.
  if (code === 0) attempt(() => renameSync(draft, own));
  rmSync(draft, { force: true });
}
