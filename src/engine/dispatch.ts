import type { Answer, AnswerKind } from "../contract/answers.ts";
import type { HookEvent } from "../contract/events.ts";
import { canGive, events } from "../contract/table.ts";
import type { Job } from "./handlers/job.ts";
import type { McpPool } from "./handlers/mcp.ts";
import { labelOf, titleOf } from "./label.ts";
import { readLateResult } from "./late.ts";
import { type Launched, launch } from "./launch.ts";
import type { LabelledReading } from "./merge.ts";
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

const droppedIfWrapped: AnswerKind[] = ["allow", "ask", "defer", "rewrite", "replaceOutput"];

function ignoredIn({ hook_event_name: name }: HookEvent, { answers, text }: Reading, counted: Answer[]): string[] {
  const applies = ({ kind }: Answer): boolean => name === "PermissionRequest" || canGive(name, kind);
  const idle = answers.filter((answer) => !counted.includes(answer) || !applies(answer));
  return [...idle.map(({ kind }) => kind), ...(text && !events[name].stdout ? ["stdout"] : [])];
}

function lateMessages({ hook: { handler }, event }: Selected, result: HandlerResult): LateMessage[] {
  const title = titleOf(event);
  // Of an `asyncRewake` hook the host reads only exit 2.
  if (handler.type === "command" && handler.asyncRewake)
    return result.code === 2
      ? [{ text: `${title} hook blocking error: ${result.stderr || result.stdout}`, wakes: true }]
      : [];
  const texts = readLateResult(event.hook_event_name, title, result);
  return texts.map((text) => ({ text: `${title} hook additional context: ${text}`, wakes: false }));
}

/** Runs the selected hooks side by side. `said` is in the order in which they finished. */
export async function dispatch(
  selected: readonly Selected[],
  shared: Omit<Job, "signal" | "event" | "source">,
  session: EngineSession,
  signal?: AbortSignal,
): Promise<{ trace: Step[]; said: LabelledReading[] }> {
  const said: LabelledReading[] = [];
  const awaited = new Set<Launched>();
  const runOne = async (entry: Selected): Promise<Step> => {
    const { hook, event, skipped } = entry;
    if (skipped) return stepFor(hook, skipped);
    const started = performance.now();
    const launched = launch(entry, shared, session);
    const step = stepFor(hook);
    const afterwards = (result: HandlerResult): void => {
      Object.assign(step, {
        ms: performance.now() - started,
        code: result.code,
        stdout: result.stdout,
        stderr: result.stderr,
      });
      session.running.delete(launched);
      if (step.status === "background") lateMessages(entry, result).forEach(session.onLate);
    };
    session.running.set(launched, launched.done.then(afterwards));
    awaited.add(launched);
    const result = await launched.awaited;
    awaited.delete(launched);
    if (!result) return Object.assign(step, { status: "background" });
    const { answers, text, failure } = readResult(hook, event, result);
    if (answers.length || text || failure) {
      const counted = answers.filter(({ kind }) => !(entry.wrapped && droppedIfWrapped.includes(kind)));
      said.push({ answers: counted, text, failure, label: step.handler });
      Object.assign(step, { answers, failure, ignored: ignoredIn(event, { answers, text }, counted) });
    }
    return step;
  };
  const cancel = (): void => {
    for (const launched of awaited) launched.cancel();
  };
  signal?.throwIfAborted();
  signal?.addEventListener("abort", cancel);
  const trace = await Promise.all(selected.map(runOne));
  signal?.removeEventListener("abort", cancel);
  signal?.throwIfAborted();
  return { trace, said };
}
