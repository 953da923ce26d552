import { extname, join } from "node:path";
import { createJiti } from "jiti";
import * as sdk from "../../index.ts";
import { messageOf } from "../../lib/errors.ts";
import { readText } from "../../lib/fs/files.ts";
import { lazy } from "../../lib/memo.ts";
import { rssBytes } from "../../lib/process/process.ts";
import { isRecord, oneLine } from "../../lib/text/text.ts";
import { answersFrom, callHook, describeHook, type HookInfo } from "../../sdk/definition.ts";
import type { HookDefinition } from "../../sdk/hook.ts";
import type { HookReport, RunnerMessage, RunnerRequest, SerializedEvent } from "./protocol.ts";
import { contextsFor } from "./runner-context.ts";
import { endWithParent, followJobs, type Job, runAs } from "./runner-thread.ts";
import type { HookSet } from "./sets.ts";

// The process that users' hooks run in. Its parent is in pool.ts.

const maxRssBytes = 400 * 2 ** 20;

const { scope, home, folder, shownAs, files }: HookSet = JSON.parse(process.argv[2] ?? "");
const jiti = createJiti(folder, {
  fsCache: join(home, "compiled"),
  virtualModules: { tenterhook: sdk },
  tryNative: false,
});
const send = process.send?.bind(process);
const notify = (notice: RunnerMessage): void => void send?.(notice);

type Loaded = { hook?: HookDefinition; info?: HookInfo; failure?: string };

const loading = new Map<number, Promise<void>>();
const loaded = new Map<number, Loaded>();
const cancellers = new Map<string, () => void>();

/** In the person's terms: their folder and not our copy, and no list of requiring modules. */
function explained(error: unknown): string {
  const message = oneLine(messageOf(error).replace(/\nRequire stack:[\s\S]*/, "")).replaceAll(folder, shownAs);
  const leavesCopy = scope === "project" && message.startsWith("Cannot find module '../");
  return leavesCopy ? `${message}. A project's hook can import only packages and files within ${shownAs}.` : message;
}

/** A file that exports no hook is a helper module. */
async function importHook(file: number): Promise<Loaded> {
  const path = join(folder, files[file] ?? "");
  const source = readText(path) ?? "";
  const options = { filename: path, ext: extname(path).toLowerCase(), async: true, forceTranspile: true };
  const exports = Object(await jiti.evalModule(source, options));
  const hook = exports.default;
  const meant = scope === "file" || (isRecord(hook) && ("on" in hook || "watch" in hook));
  if (!meant && !/^\s*(export [^\n]*)?defineHook\(\{/m.test(source)) return {};
  return {
    hook: hook as HookDefinition,
    info: describeHook(Object.hasOwn(exports, "default") || meant ? hook : undefined),
  };
}

function load(requestId: number, file: number): Promise<void> {
  const started =
    loading.get(file) ??
    new Promise<Loaded>((resolve, fail) => {
      runAs({ requestId, file, loading: true, fail }, () => importHook(file).then(resolve, fail));
    })
      .catch((error): Loaded => ({ failure: explained(error) }))
      .then((result) => void loaded.set(file, result));
  loading.set(file, started);
  return started;
}

function callHooks(id: number, wanted: number[], payload: SerializedEvent): void {
  const { phase, event } = payload;
  const environment = { env: { ...payload.env }, cwd: payload.cwd };
  const contextFor = contextsFor(payload, scope, notify);
  // Hooks that finish in the same turn of the event loop report together, in one message.
  const batch: [number, HookReport][] = [];
  let open = wanted.length;
  const flush = (): void => {
    if (batch.length) notify({ id, reports: batch.splice(0) });
  };
  for (const file of wanted) {
    const { hook, failure = "the file no longer exports a hook" } = loaded.get(file) ?? {};
    let over = false;
    const report = (result: HookReport): void => {
      if (over) return;
      over = true;
      if (cancellers.size) cancellers.delete(`${id} ${file}`);
      batch.push([file, result]);
      if (--open === 0) flush();
      else if (batch.length === 1) setImmediate(flush);
    };
    const job: Job = {
      requestId: id,
      file,
      loading: false,
      environment,
      fail: (error) => report({ failure: explained(error) }),
    };
    const done = (reply: unknown): void =>
      report(
        reply && phase === "on"
          ? JSON.parse(JSON.stringify({ answers: answersFrom(event.hook_event_name, reply) }))
          : {},
      );
    const controller = lazy(() => new AbortController());
    try {
      if (!hook) throw new Error(failure);
      const context = contextFor(hook.name, () => controller().signal);
      const reply = runAs(job, () => callHook(hook, phase, event.hook_event_name, context));
      if (typeof (reply as Promise<unknown> | undefined)?.then !== "function") done(reply);
      else {
        cancellers.set(`${id} ${file}`, () => runAs(job, () => controller().abort()));
        Promise.resolve(reply).then(done).catch(job.fail);
      }
    } catch (error) {
      job.fail(error);
    }
  }
}

async function handleRequest(request: RunnerRequest): Promise<void> {
  const { id } = request;
  if ("cancel" in request) {
    cancellers.get(`${id} ${request.cancel}`)?.();
    cancellers.delete(`${id} ${request.cancel}`);
    return;
  }
  const { payload } = request;
  if (!payload) {
    for (const file of request.files) {
      const described = load(id, file).then(() => {
        const { info, failure } = loaded.get(file) ?? {};
        notify({ id, reports: [[file, { info, failure }]] });
      });
      // One at a time, for the modules that they share; but a file that never finishes must not hold up the rest.
      await Promise.race([described, new Promise((late) => setTimeout(late, 1000))]);
    }
    return;
  }
  for (const file of request.files) if (!loaded.has(file)) await load(id, file);
  if (request.cold) notify({ id, loaded: true });
  callHooks(id, request.files, payload);
  if (rssBytes() > maxRssBytes) notify({ bloated: true });
}

endWithParent();
followJobs();
process.on("message", handleRequest);
