import type { HookEvent } from "../contract/events.ts";
import { canGive, events } from "../contract/table.ts";
import type { Job } from "./handlers/job.ts";
import type { McpPool } from "./handlers/mcp.ts";
import { labelOf, titleOf } from "./label.ts";
import { readLateResult } from "./late.ts";
import { type Launched, launch } from "./launch.ts";
import type { Said } from "./merge.ts";
import { type Reading, readResult } from "./reading.ts";
import type { LateMessage, Step } from "./result.ts";
import type { Selected } from "./select.ts";
import type { ConfiguredHook, HandlerResult } from "./types.ts";
import { formatPath } from "./validate.ts";

/** What outlasts one event. */
export interface EngineSession {
  attended: boolean;
  mcp(): Promise<McpPool>;
  /** Handlers that have not finished, each with the work that follows it. */
  running: Map<Launched, Promise<void>>;
  onLate(message: LateMessage): void;
}

export const stepFor = ({ event, handler, source, path }: ConfiguredHook, skipped?: string): Step => ({
  event,
  type: handler.type,
  handler: labelOf(handler),
  scope: source.scope,
  file: source.file,
  path: formatPath(path),
  status: skipped ? "skipped" : "ran",
  reason: skipped,
  answers: [],
  ignored: [],
});

function ignoredIn({ hook_event_name: name }: HookEvent, { answers, text }: Reading): string[] {
  const idle = name === "PermissionRequest" ? [] : answers.filter(({ kind }) => !canGive(name, kind));
  return [...idle.map(({ kind }) => kind), ...(text && !events[name].stdout ? ["stdout"] : [])];
}

function lateMessages({ hook: { handler }, event }: Selected, result: HandlerResult): LateMessage[] {
  const title = titleOf(event);
  if (handler.type === "command" && handler.asyncRewake && result.code === 2)
    return [{ text: `${title} hook blocking error: ${result.stderr || result.stdout}`, wakes: true }];
  const texts = readLateResult(event.hook_event_name, title, result);
  return texts.map((text) => ({ text: `${title} hook additional context: ${text}`, wakes: false }));
}

/** Runs the selected hooks side by side. `said` is in the order in which they finished. */
export async function dispatch(
  selected: readonly Selected[],
  shared: Omit<Job, "signal" | "event" | "source">,
  session: EngineSession,
  signal?: AbortSignal,
): Promise<{ trace: Step[]; said: Said[] }> {
  const said: Said[] = [];
  const runOne = async (entry: Selected): Promise<Step> => {
    const { hook, event, skipped } = entry;
    if (skipped) return stepFor(hook, skipped);
    const started = performance.now();
    const launched = launch(hook, { ...shared, event, source: hook.source }, session);
    const step = stepFor(hook);
    const afterwards = async (result: HandlerResult): Promise<void> => {
      const { code, stdout, stderr } = result;
      Object.assign(step, { ms: performance.now() - started, code, stdout, stderr });
      if (!(await launched.awaited)) lateMessages(entry, result).forEach(session.onLate);
      session.running.delete(launched);
    };
    session.running.set(launched, launched.done.then(afterwards));
    signal?.addEventListener("abort", launched.cancel);
    const result = await launched.awaited;
    signal?.removeEventListener("abort", launched.cancel);
    if (!result) return Object.assign(step, { status: "background" });
    const reading = readResult(hook, event, result);
    said.push({ ...reading, label: step.handler });
    return Object.assign(step, {
      answers: reading.answers,
      failure: reading.failure,
      ignored: ignoredIn(event, reading),
    });
  };
  signal?.throwIfAborted();
  const trace = await Promise.all(selected.map(runOne));
  signal?.throwIfAborted();
  return { trace, said };
}
