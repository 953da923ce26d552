import { setTimeout as sleep } from "node:timers/promises";
import { flushToHub } from "../features/hub/flush.ts";
import { registry } from "../features/tables.ts";
import { dirsOf } from "../lib/dirs.ts";
import { statOf } from "../lib/fs/files.ts";

// Sends a session's rows to its hub when no daemon is there to do it.

async function report(): Promise<void> {
  const dirs = dirsOf(process.env);
  // The hook's process that started this one goes on writing for up to two seconds.
  for (const ms of [0, 2000]) {
    await sleep(ms);
    if (statOf(dirs.state)) await flushToHub(dirs, process.env, registry, { patienceMs: 0 });
  }
}

void report();
