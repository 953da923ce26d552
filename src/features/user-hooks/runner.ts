import { spawn } from "node:child_process";
import { closeSync, openSync, readSync, rmSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import type { Dirs, Env } from "../../lib/dirs.ts";
import { attempt } from "../../lib/errors.ts";
import { makePrivateDir } from "../../lib/fs/files.ts";
import { programPath } from "../../lib/self.ts";
import { markerFields, type Notice, type Order } from "./protocol.ts";
import { type HookSet, writeCopy } from "./sets.ts";

/** Whose code has a runner's thread. `turn` changes whenever the thread changes hands. */
export interface Holder {
  file: number;
  order: number;
  turn: number;
  loading: boolean;
}

export interface Runner {
  send(order: Order): void;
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

const alive = new Set<Runner>();
process.once("exit", () => {
  for (const runner of alive) runner.kill();
});

let started = 0;

function openMarker(home: string): number {
  makePrivateDir(home);
  const path = join(home, `marker-${process.pid}-${++started}`);
  const fd = openSync(path, "w+", 0o600);
  attempt(() => rmSync(path));
  return fd;
}

/** Starts a process for a set's hooks. It never keeps this process alive, and does not outlive it. */
export function startRunner(
  set: HookSet,
  { dirs, env, showOutput }: RunnerOptions,
  listener: { onNotice(notice: Notice): void; onEnd(cause: string, holder: Holder | undefined): void },
): Runner {
  writeCopy(set);
  const marker = openMarker(set.home);
  const output = showOutput ? 2 : "ignore";
  const args = [
    "--max-old-space-size=512",
    programPath("hook-runner.js", dirs),
    JSON.stringify({ ...set, pin: undefined }),
  ];
  const child = spawn(process.execPath, args, {
    cwd: set.folder,
    env: { ...env, NODE_OPTIONS: undefined },
    stdio: ["ignore", output, output, "ipc", marker],
    detached: process.platform !== "win32",
    windowsHide: true,
  });
  const groups = new Set(child.pid ? [child.pid] : []);
  const runner: Runner = {
    send: (order) => void child.send?.(order, () => {}),
    holder() {
      const fields = new Int32Array(4);
      readSync(marker, fields, 0, fields.byteLength, 0);
      const field = (name: keyof Holder): number => fields[markerFields[name]] ?? 0;
      if (!field("file")) return undefined;
      return { file: field("file") - 1, order: field("order"), turn: field("turn"), loading: field("loading") === 1 };
    },
    kill() {
      for (const pid of groups) attempt(() => process.kill(process.platform === "win32" ? pid : -pid, "SIGKILL"));
      groups.clear();
    },
  };
  const ended = (cause: string): void => {
    if (!alive.delete(runner)) return;
    const holder = runner.holder();
    runner.kill();
    closeSync(marker);
    listener.onEnd(cause, holder);
  };
  alive.add(runner);
  child
    .on("message", (notice: Notice) => {
      if (typeof notice !== "object" || !notice) return;
      if (!("group" in notice)) listener.onNotice(notice);
      else if (notice.group > 0) groups.add(notice.group);
      else groups.delete(-notice.group);
    })
    .on("error", (error) => ended(`its process could not start: ${error.message}`))
    .on("exit", (code, signal) => {
      if (signal === "SIGABRT") ended("it ran out of memory, or aborted");
      else ended(signal ? `its process was ended by ${signal}` : `it called process.exit(${code})`);
    })
    .unref();
  (child.channel as Socket | undefined)?.unref();
  return runner;
}
