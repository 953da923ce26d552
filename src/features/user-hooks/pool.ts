import { messageOf } from "../../lib/errors.ts";
import { formatDuration } from "../../lib/text/duration.ts";
import type { HookReport, RunnerMessage, SerializedEvent } from "./protocol.ts";
import { type Holder, type Runner, type RunnerOptions, startRunner } from "./runner.ts";
import type { HookSet } from "./sets.ts";

/*
 * A set's hooks share one process, so that fifty cost one round trip. A hook that holds that process's thread keeps
 * the process to itself while the others move to a new one, and from then on it runs apart. So does one that kills it.
 */

const tickMs = 50;
const stallMs = 300;
/** The first load of a file compiles it. */
const loadingStallMs = 4000;
const idleMs = 5 * 60_000;
const maxProcesses = 12;
const maxUnattributedCrashes = 2;

/** What a hook gets on top of its deadline for a process to start and load it. */
export const startupMs = 15_000;

interface Request {
  id: number;
  payload?: SerializedEvent;
  options: RunnerOptions;
  reports: HookReport[];
  open: number;
  resolve(reports: HookReport[]): void;
}

interface Task {
  request: Request;
  file: number;
  position: number;
  deadlineMs: number;
  due: number;
  deaths: number;
}

interface Lane {
  runner: Runner;
  /** The one file that it is for. Absent for the shared lane. */
  only?: number;
  /** It takes no more work, and ends with its last task. */
  retired: boolean;
  tasks: Set<Task>;
  loaded: Set<number>;
  held?: { turn: number; since: number };
  idle: NodeJS.Timeout;
}

export interface Pool {
  /** A report for each hook, in the order given. With no payload they are only described. Never rejects. */
  run(
    hooks: readonly { file: number; deadlineMs: number }[],
    payload: SerializedEvent | undefined,
    options: RunnerOptions,
  ): Promise<HookReport[]>;
  /** Ends each process as soon as it has no work. */
  retire(): void;
}

export function createPool(set: HookSet): Pool {
  const lanes = new Set<Lane>();
  const apart = new Set<number>();
  let ids = 0;
  let ticker: NodeJS.Timeout | undefined;

  function close(lane: Lane): void {
    lanes.delete(lane);
    clearTimeout(lane.idle);
    lane.runner.kill();
  }

  function retire(lane: Lane): void {
    lane.retired = true;
    if (!lane.tasks.size) close(lane);
  }

  function finish(task: Task, report: HookReport, lane?: Lane): void {
    const { request } = task;
    lane?.tasks.delete(task);
    request.reports[task.position] = report;
    if (--request.open === 0) request.resolve(request.reports);
    if (lane?.retired) retire(lane);
  }

  function onMessage(lane: Lane, message: RunnerMessage): void {
    if ("bloated" in message) retire(lane);
    if (!("id" in message)) return;
    const reports = new Map("reports" in message ? message.reports : []);
    for (const task of lane.tasks) {
      if (task.request.id !== message.id) continue;
      const report = reports.get(task.file);
      if (report || "loaded" in message) lane.loaded.add(task.file);
      if (report) finish(task, report, lane);
      else if ("loaded" in message) task.due = performance.now() + task.deadlineMs;
    }
  }

  const isHolding = ({ request, file }: Task, holder: Holder | undefined): boolean =>
    holder?.file === file && holder.requestId === request.id;

  function onEnd(lane: Lane, cause: string, holder: Holder | undefined): void {
    if (!lanes.has(lane)) return;
    close(lane);
    if (holder) apart.add(holder.file);
    const spared = [...lane.tasks].filter((task) => {
      const isBlameless = holder !== undefined && holder.file !== task.file;
      const fails = isHolding(task, holder) || (!isBlameless && ++task.deaths > maxUnattributedCrashes);
      if (fails) finish(task, { failure: cause });
      return !fails;
    });
    assign(spared);
  }

  function laneFor({ file, request }: Task): Lane {
    const only = apart.has(file) ? file : undefined;
    for (const lane of lanes) if (!lane.retired && lane.only === only) return lane;
    if (only !== undefined && lanes.size >= maxProcesses)
      throw new Error("too many hooks are holding up their processes");
    const runner = startRunner(set, request.options, {
      onMessage: (message) => onMessage(lane, message),
      onEnd: (cause, holder) => onEnd(lane, cause, holder),
    });
    const rest = (): void => {
      if (only !== undefined && !lane.retired) apart.delete(only);
      retire(lane);
    };
    const lane: Lane = {
      runner,
      only,
      retired: false,
      tasks: new Set(),
      loaded: new Set(),
      idle: setTimeout(rest, idleMs).unref(),
    };
    lanes.add(lane);
    return lane;
  }

  /** Sends one message for each run of tasks that share a request and a lane. */
  function assign(tasks: readonly Task[]): void {
    const now = performance.now();
    const batches: { lane: Lane; request: Request; tasks: Task[] }[] = [];
    for (const task of tasks) {
      try {
        const lane = laneFor(task);
        const batch = batches.find((one) => one.lane === lane && one.request === task.request);
        if (batch) batch.tasks.push(task);
        else batches.push({ lane, request: task.request, tasks: [task] });
      } catch (error) {
        finish(task, { failure: messageOf(error) });
      }
    }
    for (const { lane, request, tasks: own } of batches) {
      const files = own.map(({ file }) => file);
      const cold = files.some((file) => !lane.loaded.has(file));
      for (const task of own) {
        task.due = now + task.deadlineMs + (cold ? startupMs : 0);
        lane.tasks.add(task);
      }
      lane.idle.refresh();
      lane.runner.send({ id: request.id, files, payload: request.payload, cold });
    }
    ticker ??= setInterval(tick, tickMs);
  }

  function inspect(lane: Lane, now: number): void {
    const holder = lane.runner.holder();
    if (holder?.turn !== lane.held?.turn) lane.held = holder && { turn: holder.turn, since: now };
    const heldMs = lane.held ? now - lane.held.since : 0;
    const overdue = [...lane.tasks].filter(({ due }) => due < now);
    const waiting = [...lane.tasks].filter((task) => !isHolding(task, holder));
    const stalled = heldMs > (holder?.loading ? loadingStallMs : stallMs) || (heldMs > 0 && overdue.length > 0);
    if (holder && stalled && (waiting.length || overdue.length)) {
      apart.add(holder.file);
      for (const task of waiting) lane.tasks.delete(task);
      retire(lane);
      assign(waiting);
    }
    const mayBeHeld = holder !== undefined && heldMs === 0;
    for (const task of overdue) {
      // The next tick shows whether the thread is held, and by whom.
      if (!lane.tasks.has(task) || (mayBeHeld && now - task.due < 2 * tickMs)) continue;
      lane.runner.send({ id: task.request.id, cancel: task.file });
      const isLoaded = lane.loaded.has(task.file);
      lane.retired ||= !isLoaded;
      const failure = isLoaded
        ? `it gave no answer within ${formatDuration(task.deadlineMs)}`
        : "it did not finish loading";
      finish(task, { failure }, lane);
    }
  }

  function tick(): void {
    const busy = [...lanes].filter(({ tasks }) => tasks.size);
    for (const lane of busy) inspect(lane, performance.now());
    if (busy.length) return;
    clearInterval(ticker);
    ticker = undefined;
  }

  return {
    run: (hooks, payload, options) =>
      new Promise((resolve) => {
        const request: Request = { id: ++ids, payload, options, reports: [], open: hooks.length, resolve };
        if (!hooks.length) return resolve([]);
        assign(
          hooks.map(({ file, deadlineMs }, position) => ({ request, file, position, deadlineMs, due: 0, deaths: 0 })),
        );
      }),
    retire: () => lanes.forEach(retire),
  };
}
