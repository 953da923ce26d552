import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Dirs, Env } from "../../lib/dirs.ts";
import { Failure } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { run } from "../../lib/process/run.ts";
import { failureOf } from "../../lib/process/script.ts";
import { programPath } from "../../lib/self.ts";
import { limits } from "./limits.ts";
import { timelineDir } from "./paths.ts";
import { spareFolders } from "./spare-copies.ts";
import {
  closeStore,
  counter,
  databaseFile,
  dayOfUse,
  oldSnapshotIds,
  oldSnapshotsDir,
  openStore,
} from "./store/database.ts";

/** Prunes once a day, and whenever much has been added. That also migrates the snapshots of an earlier release. */
export async function pruneIfDue(dirs: Dirs): Promise<void> {
  const hasSnapshots = oldSnapshotIds(dirs).length > 0;
  if (!hasSnapshots && !statOf(databaseFile(dirs))) return;
  const store = openStore(dirs);
  const prunedDay = counter(store, "pruned day") || (hasSnapshots ? 0 : 1);
  if (dayOfUse(store) === prunedDay && counter(store, "added") < limits.history / 16) return;
  const command = [process.execPath, programPath("timeline-prune.cjs", dirs), dirs.state];
  const failure = failureOf(await run(command, { cwd: dirs.state, env: { HOME: dirs.home } }), 500);
  if (failure) throw new Failure(`Pruning the timeline ${failure}`);
}

/** A running daemon notices that the database is gone, and starts a new one. */
export async function eraseTimeline(dirs: Dirs, env: Env): Promise<void> {
  closeStore(dirs);
  const folders = [timelineDir(dirs), oldSnapshotsDir(dirs), join(dirs.state, "turns"), ...spareFolders(dirs, env)];
  for (const folder of folders) await rm(folder, { recursive: true, force: true, maxRetries: 5 });
}
