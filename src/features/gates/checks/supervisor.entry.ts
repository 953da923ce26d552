// Ends all that one check started: at its timeout, or when this process's stdin closes, because the check has exited or
// the process that runs it has died. The check's process id comes on stdin.

import { setTimeout as sleep } from "node:timers/promises";
import { attempt } from "../../../lib/errors.ts";
import { isWindows } from "../../../lib/paths.ts";
import { processesWith } from "../../../lib/process/ancestry.ts";
import { endTree } from "../../../lib/process/launch.ts";

/** `mark` is an entry of the environment that only the check's processes have. */
const [mark = "", timeoutMs] = process.argv.slice(2);
const graceMs = 500;
let received = "";

/** Says whether anything was left to end. */
function signalAll(signal: NodeJS.Signals): boolean {
  const pid = Number(received);
  // Processes that left the check's group still carry its mark.
  const others = processesWith(mark);
  const inGroup = pid && !isWindows && attempt(() => process.kill(-pid, 0));
  if (pid) endTree(pid, signal);
  for (const other of others) attempt(() => process.kill(other, signal));
  return Boolean(inGroup || others.length);
}

async function end(): Promise<void> {
  if (signalAll("SIGTERM")) await sleep(graceMs).then(() => signalAll("SIGKILL"));
  process.exit(0);
}

// The process that runs the check keeps the time as well, and knows a timeout by its own clock.
setTimeout(end, Number(timeoutMs) + graceMs);
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, end);
process.stdin
  .setEncoding("utf8")
  .on("data", (text: string) => {
    received += text;
  })
  .on("close", end);
