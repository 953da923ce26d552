import type { EventName, HookEvent } from "../contract/events.ts";
import { events } from "../contract/table.ts";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { bash, buildEvent, edit, read, toolCall, write } from "../sdk/builders.ts";
import { probeSession } from "../sdk/feature.ts";
import { stepFor } from "./dispatch.ts";
import { createEngine } from "./engine.ts";
import { timeoutOf } from "./launch.ts";
import type { Step } from "./result.ts";
import { selectHooks } from "./select.ts";
import type { LoadedHook, Settings } from "./settings.ts";

export interface HandlerCost extends Pick<Step, "event" | "type" | "handler" | "file" | "path"> {
  matcher?: string;
  /** How often the session runs it. */
  runs: number;
  /** The median time of one run. Absent if it was not run: the session has no event for it, or it calls a model. */
  ms?: number;
  /** It was ended at its timeout or at the limit. */
  timedOut?: boolean;
  background: boolean;
}

export interface Cost {
  session: { events: number; toolCalls: number };
  handlers: HandlerCost[];
  /** What the host waits in all. An event's hooks run side by side, so each event counts its slowest. */
  addedMs: number;
  /** At least: an agent hook makes several. */
  modelCalls: number;
  warnings: string[];
}

interface CostOptions {
  settings: Settings;
  projectDir: string;
  env: Env;
  /** How long one handler may take before it is ended. */
  limitMs: number;
}

/** Ten prompts of twenty calls each, one call to a batch. Its file does not exist, so that no formatter changes one. */
export function typicalSession(cwd: string): HookEvent[] {
  const file = "src/tenterhook-cost-example.ts";
  const times = <T>(count: number, item: T): T[] => Array(count).fill(item);
  const calls = [
    ...times(6, read(file, { cwd })),
    ...times(2, toolCall("Grep", { pattern: "TODO" }, { cwd })),
    ...times(4, edit(file, "1", "2", { cwd })),
    write(file, "export {};\n", { cwd }),
    ...["git status", "git diff", "ls src", "npm test", "npm test", "npm run build", 'git commit -m "Fix"'].map(
      (line) => bash(line, { cwd }),
    ),
  ];
  const event = (name: EventName, fields = {}): HookEvent =>
    buildEvent({ ...fields, hook_event_name: name, cwd } as never);
  const turn = [
    event("UserPromptSubmit"),
    ...calls.flatMap((call) => [call, event("PostToolUse", call), event("PostToolBatch")]),
    event("MessageDisplay"),
    event("Stop"),
  ];
  return [event("SessionStart"), ...times(10, turn).flat(), event("SessionEnd")];
}

const callsModel = ({ type }: { type: string }): boolean => type === "prompt" || type === "agent";

/** Up to five runs, and fewer of a slow handler. */
async function measure(
  hook: LoadedHook,
  event: HookEvent,
  { settings, projectDir, env, limitMs }: CostOptions,
): Promise<Pick<HandlerCost, "ms" | "timedOut">> {
  const handler = {
    ...hook.handler,
    async: false,
    asyncRewake: false,
    timeout: Math.min(timeoutOf(hook), limitMs / 1000),
  };
  const engine = createEngine({ projectDir, env, settings: { ...settings, hooks: [{ ...hook, handler }] } });
  const samples: number[] = [];
  let timedOut = false;
  try {
    while (samples.length < 5 && samples.reduce((sum, ms) => sum + ms, 0) < 1000) {
      const started = performance.now();
      const { trace } = await engine.fire({ ...event, session_id: probeSession });
      samples.push(trace[0]?.ms ?? performance.now() - started);
      timedOut ||= trace[0]?.failure === "timed out";
    }
  } finally {
    await engine.close();
  }
  return { ms: samples.sort((a, b) => a - b)[(samples.length - 1) >> 1], timedOut };
}

function warningsFor({ event, type, runs, file, path }: HandlerCost): string[] {
  const perCall = events[event].matches === "tool_name" || event === "PostToolBatch";
  if (!callsModel({ type }) || !perCall) return [];
  return [
    `${file}  ${path}  A ${type} handler on ${event} calls a model for every tool call that it matches: ${runs} here. Narrow it with "if", move it to Stop, or use a command.`,
  ];
}

/** Runs each handler that the session would run, on the first event that it would get. It calls no model. */
export async function costOf(
  session: Iterable<HookEvent> | AsyncIterable<HookEvent>,
  place: CostOptions,
): Promise<Cost> {
  const { settings, projectDir, env } = place;
  const { home } = dirsOf(env);
  const costs = new Map<LoadedHook, HandlerCost>();
  for (const hook of settings.hooks.filter(({ off }) => !off)) {
    const { event, type, handler, file, path } = stepFor(hook);
    const background = hook.handler.type === "command" && Boolean(hook.handler.async || hook.handler.asyncRewake);
    costs.set(hook, { event, matcher: hook.matcher, type, handler, file, path, runs: 0, background });
  }
  const total = { events: 0, toolCalls: 0, addedMs: 0, modelCalls: 0 };
  for await (const event of session) {
    total.events++;
    if (event.hook_event_name === "PreToolUse") total.toolCalls++;
    let slowest = 0;
    for (const { hook, skipped } of await selectHooks(settings.hooks, event, { cwd: event.cwd, projectDir, home })) {
      const cost = costs.get(hook);
      if (skipped || !cost) continue;
      if (callsModel(cost)) total.modelCalls++;
      else if (!cost.runs && !events[cost.event].replacesHost) Object.assign(cost, await measure(hook, event, place));
      cost.runs++;
      if (!cost.background) slowest = Math.max(slowest, cost.ms ?? 0);
    }
    total.addedMs += slowest;
  }
  const { addedMs, modelCalls, ...counts } = total;
  const handlers = [...costs.values()];
  return { session: counts, handlers, addedMs, modelCalls, warnings: handlers.flatMap(warningsFor) };
}
