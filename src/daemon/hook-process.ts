import { readFileSync, writeSync } from "node:fs";
import { bridgeEvent } from "../hosts/claude/mod/protocol.ts";
import { attempt, codeOf } from "../lib/errors.ts";
import { logWritten } from "../lib/log.ts";
import { callRuntime } from "./call.ts";
import { readEvent } from "./stdin.ts";

export interface HookOptions {
  host: string;
  event?: string;
  /** The relay gave up, and passes what it had read on descriptor 3. */
  relayed?: boolean;
}

/** The host waits for this process to end, so the watchers get at most this long. */
const watchMs = 2000;

/** The relay has already waited for the daemon. This much is enough for a daemon that merely had no free slot. */
const relayedTimeoutMs = 500;

function print(text: string): void {
  let rest = Buffer.from(text);
  while (rest.length) {
    try {
      rest = rest.subarray(writeSync(1, rest));
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") return;
    }
  }
}

/** One event on stdin, one answer on stdout, exit 0. */
export async function runHook({ host, event, relayed }: HookOptions): Promise<void> {
  // As the relay does, for checks that the daemon runs. Node cannot read its limits.
  const limits = { TENTERHOOK_LIMITS: process.umask().toString(8) };
  const env = { ...process.env, ...limits, PWD: attempt(() => process.cwd()) ?? process.env.PWD };
  if (event === bridgeEvent) return (await import("./transport/bridge/bridge.ts")).runBridge(host, env);
  // A here-document ends in a newline that the event may not have had.
  const start = relayed ? readFileSync(3).subarray(0, -1) : undefined;
  const body = await readEvent(() => process.stdin, start);
  const request = {
    route: host,
    name: event,
    body,
    env,
  };
  const { text, watch } = await callRuntime(request, relayed ? relayedTimeoutMs : undefined);
  if (text) print(`${text}\n`);
  await Promise.race([Promise.resolve(watch?.()).then(logWritten), new Promise((late) => setTimeout(late, watchMs))]);
  process.exit(0);
}
