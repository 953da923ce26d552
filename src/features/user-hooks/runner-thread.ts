import { AsyncLocalStorage, createHook } from "node:async_hooks";
import { writeSync } from "node:fs";
import { Worker } from "node:worker_threads";
import { attempt } from "../../lib/errors.ts";
import { markerFd, markerFields } from "./protocol.ts";

/** One hook's work on one request, with all that it leaves running. */
export interface Job {
  requestId: number;
  file: number;
  loading: boolean;
  /** The session's, so that `process.env`, relative paths and a hook's own children are as in a plain command hook. */
  environment?: { env: NodeJS.ProcessEnv; cwd: string };
  fail(error: unknown): void;
}

const jobs = new AsyncLocalStorage<Job>();
const marker = new Int32Array(4);
let holder: Job | undefined;
let environment: Job["environment"];
let turn = 0;

function mark(job: Job | undefined): void {
  holder = job;
  marker[markerFields.file] = job ? job.file + 1 : 0;
  marker[markerFields.requestId] = job?.requestId ?? 0;
  marker[markerFields.loading] = Number(job?.loading);
  marker[markerFields.turn] = ++turn;
  writeSync(markerFd, marker, 0, marker.byteLength, 0);
}

/** The thread counts as a job's until another's code runs or the event loop turns, so a loop of promises holds it too. */
function enter(job: Job | undefined): void {
  if (!job || job === holder) return;
  if (!holder) setImmediate(mark, undefined);
  mark(job);
  if (!job.environment || job.environment === environment) return;
  environment = job.environment;
  process.env = environment.env;
  const { cwd } = environment;
  attempt(() => cwd === process.cwd() || process.chdir(cwd));
}

export function runAs<T>(job: Job, work: () => T): T {
  enter(job);
  return jobs.run(job, work);
}

/** Follows each job through its callbacks, and charges it with their stray errors. */
export function followJobs(): void {
  createHook({ before: () => enter(jobs.getStore()) }).enable();
  const stray = (error: unknown): void => (jobs.getStore() ?? holder)?.fail(error);
  process.on("uncaughtException", stray).on("unhandledRejection", stray);
}

/**
 * Ends this process, with all that hooks have started in its group, once its parent is gone. The watch is kept by a
 * second thread, because a hook may be spinning on this one.
 */
export function endWithParent(): void {
  const group = process.platform === "win32" ? process.pid : -process.pid;
  process.on("disconnect", () => process.kill(group, "SIGKILL"));
  const watch = `setInterval(() => { try { process.kill(${process.ppid}, 0); } catch { process.kill(${group}, "SIGKILL"); } }, 1000);`;
  new Worker(watch, { eval: true, execArgv: [] }).unref();
}
