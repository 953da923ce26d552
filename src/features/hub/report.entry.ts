import { setTimeout as sleep } from "node:timers/promises";
import { dirsOf } from "../../lib/dirs.ts";
import { statOf } from "../../lib/fs/files.ts";
import { flushToHub } from "./flush.ts";

const dirs = dirsOf(process.env);

// The hook's process that started this one goes on writing for up to two seconds.
for (const ms of [0, 2000]) {
  await sleep(ms);
  if (statOf(dirs.state)) await flushToHub(dirs, process.env, { patienceMs: 0 });
}
