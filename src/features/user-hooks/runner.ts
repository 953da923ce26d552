import { closeSync, openSync, readSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Dirs, Env } from "../../lib/dirs.ts";
import { attempt } from "../../lib/errors.ts";
import { makePrivateDir } from "../../lib/fs/files.ts";
import { randomHex } from "../../lib/hash.ts";
import { startWorker, type WorkerEnd } from "../../lib/process/worker.ts";
import { programPath } from "../../lib/self.ts";
import { markerFields, type RunnerMessage, type RunnerRequest } from "./protocol.ts";
import { type HookSet, writeCopy } from "./sets.ts";

/** Whose code has a runner's thread. `turn` changes whenever the thread changes hands. */
export interface Holder {
  file: number;
  requestId: number;
  turn: number;
  loading: boolean;
}

export interface Runner {
  send(request: RunnerRequest): void;
  holder(): Holder | undefined;
  kill(): void;
}

export interface RunnerOptions {
  dirs: Dirs;
  /** For code at the top of a file. A handler gets its own session's. */
  env: Env;
  /** What hooks print goes to this process's stderr, and not to nowhere. */
  showOutput?: boolean;
}

function openMarker(home: string): number {
  makePrivateDir(home);
  const path = join(home, `marker-${process.pid}-${randomHex(4)}`);
  const fd = openSync(path, "w+", 0o600);
  attempt(() => rmSync(path));
  return fd;
}

function causeOf({ code, signal, error }: WorkerEnd): string {
  if (error) return `its process could not start: ${error.message}`;
  if (signal === "SIGABRT") return "it ran out of memory, or aborted";
  return signal ? `its process was ended by ${signal}` : `it called process.exit(${code})`;
}

/** Starts a process for a set's hooks. */
export function startRunner(
  set: HookSet,
  { dirs, env, showOutput }: RunnerOptions,
  listener: { onMessage(message: RunnerMessage): void; onEnd(cause: string, holder: Holder | undefined): void },
): Runner {
  writeCopy(set);
  const marker = openMarker(set.home);
  const args = [
    "--max-old-space-size=512",
    programPath("hook-runner.cjs", dirs),
    JSON.stringify({ ...set, pin: undefined }),
  ];
  const holder = (): Holder | undefined => {
    const fields = new Int32Array(4);
    readSync(marker, fields, 0, fields.byteLength, 0);
    const field = (name: keyof Holder): number => fields[markerFields[name]] ?? 0;
    if (!field("file")) return undefined;
    return {
      file: field("file") - 1,
      requestId: field("requestId"),
      turn: field("turn"),
      loading: field("loading") === 1,
    };
  };
  const { send, kill, groups } = startWorker<RunnerRequest, RunnerMessage>(args, {
    cwd: set.folder,
    env: { ...env, NODE_OPTIONS: undefined },
    output: showOutput ? 2 : undefined,
    descriptors: [marker],
    onMessage(message) {
      if (!("group" in message)) listener.onMessage(message);
      else if (message.group > 0) groups.add(message.group);
      else groups.delete(-message.group);
    },
    onEnd(end) {
      const last = holder();
      closeSync(marker);
      listener.onEnd(causeOf(end), last);
    },
  });
  return { send, holder, kill };
}
