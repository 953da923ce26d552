import type { Dirs } from "../lib/dirs.ts";
import { statOf } from "../lib/fs/files.ts";
import { logFailure } from "../lib/log.ts";
import { repeat } from "../lib/periodic.ts";
import type { PeriodicTask } from "../sdk/feature.ts";
import { activity } from "./activity.ts";
import { runDir } from "./endpoint.ts";

async function runOnce(task: PeriodicTask, dirs: Dirs): Promise<void> {
  // A task must not bring back a state folder that was deleted.
  if (!statOf(runDir(dirs))) return;
  const { busyTasks } = activity();
  let result: unknown;
  busyTasks.add(task);
  try {
    result = await task.run(dirs);
  } finally {
    if (result !== "busy") busyTasks.delete(task);
  }
}

/** Runs each task now, and then at its interval for as long as the daemon lives. */
export function startPeriodicTasks(tasks: readonly PeriodicTask[], dirs: Dirs): void {
  for (const task of tasks)
    void repeat(() => runOnce(task, dirs), { everyMs: task.everyMs, onError: logFailure(dirs, `task ${task.name}`) });
}
