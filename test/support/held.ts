import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { sandbox } from "./box.ts";
import { claudeBin, hostEnv } from "./claude.ts";
import { inTurn, scriptedModel } from "./model.ts";
import { cliPath } from "./sandbox.ts";

export const patiently = { timeout: 90_000, interval: 100 };

/** A sandbox whose `npm` only writes down its arguments, with `config` as the user's own. */
export function publishingBox(config = "") {
  const box = sandbox();
  const log = box.write(join(box.root, "published"), "");
  box.write(join(box.root, "bin/npm"), `#!/bin/sh\necho "$*" >> ${log}\n`, 0o755);
  symlinkSync(claudeBin, join(box.root, "bin/claude"));
  const configure = (text) => box.write(join(box.dirs.config, "config.yaml"), text);
  if (config) configure(config);
  return {
    ...box,
    configure,
    published: () => box.read(log).split("\n").filter(Boolean),
    /** Waits for a pending call that fits. */
    held: (fits = (_call) => true) => vi.waitUntil(async () => (await box.json(["approvals"])).find(fits), patiently),
  };
}

/** Starts a command of ours that the test may kill. It is ended with the test at the latest. */
export function start(box, args, env = {}) {
  const child = spawn(process.execPath, [cliPath, ...args], { cwd: box.project, env: { ...box.env, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (chunk) => (output[name] += chunk));
  const ended = once(child, "close").then(([code]) => ({ code, ...output }));
  const kill = (signal) => child.kill(signal) && ended;
  onTestFinished(() => kill("SIGTERM"));
  return { pid: child.pid, output, ended, kill };
}

/** A scripted model for as long as the test lasts, and the variables that lead the host to it. */
export async function modelFor(turns) {
  const model = await scriptedModel(Array.isArray(turns) ? inTurn(turns) : turns);
  onTestFinished(model.close);
  return { env: hostEnv(model), requests: model.requests, sent: () => JSON.stringify(model.requests) };
}
