import { events } from "../contract/table.ts";
import { messageOf } from "../lib/errors.ts";
import { runCommand } from "./handlers/command.ts";
import { type Job, printed } from "./handlers/job.ts";
import type { McpPool } from "./handlers/mcp.ts";
import type { Selected } from "./select.ts";
import type { Handler, HandlerResult, HookEntry } from "./types.ts";

const modelTimeouts: Partial<Record<Handler["type"], number>> = { prompt: 30, agent: 60 };

/** In seconds. */
export const timeoutOf = ({ event, handler }: HookEntry): number =>
  handler.timeout ?? modelTimeouts[handler.type] ?? events[event].timeout ?? 600;

export interface Launched {
  /** Never rejects. */
  done: Promise<HandlerResult>;
  /** As `done`, or undefined once the handler has gone to the background. */
  awaited: Promise<HandlerResult | undefined>;
  cancel(): void;
}

/** The libraries behind the rarer kinds take hundreds of milliseconds to load. */
async function runOther(handler: Exclude<Handler, { type: "command" }>, job: Job, mcp: () => Promise<McpPool>) {
  if (handler.type === "function")
    return printed(await handler.run(structuredClone(job.event), { signal: job.signal }));
  if (handler.type === "http") return (await import("./handlers/http.ts")).runHttp(handler, job);
  if (handler.type === "mcp_tool") return (await mcp()).call(handler, job);
  return (await import("./handlers/model.ts")).runModel(handler, job);
}

/** Starts one handler under its timeout. */
export function launch(
  { hook, event }: Selected,
  { projectDir, env, settings, model, conversation }: Omit<Job, "signal" | "event" | "source">,
  session: { attended: boolean; mcp(): Promise<McpPool> },
): Launched {
  const { handler } = hook;
  const controller = new AbortController();
  const job = { event, source: hook.source, projectDir, env, settings, model, conversation, signal: controller.signal };
  let release: (result?: HandlerResult) => void;
  let finish: (result: HandlerResult) => void;
  const awaited = new Promise<HandlerResult | undefined>((resolve) => {
    release = resolve;
  });
  const done = new Promise<HandlerResult>((resolve) => {
    finish = (result) => {
      clearTimeout(timer);
      resolve(result);
      release(result);
    };
  });
  const end = (result: Partial<HandlerResult>): void => {
    finish({ code: null, stdout: "", stderr: "", ...result });
    controller.abort();
  };
  const timer = setTimeout(end, Math.min(timeoutOf(hook) * 1000, 2 ** 31 - 1), { timedOut: true });
  const toBackground = (): void => {
    clearTimeout(timer);
    release();
  };

  const running =
    handler.type === "command" ? runCommand(handler, job, toBackground) : runOther(handler, job, session.mcp);
  running.then(
    (result) => finish(result),
    (error) => finish({ code: 1, stdout: "", stderr: messageOf(error) }),
  );
  // A one-shot headless run has no idle session to wake, so it waits for an `asyncRewake` hook.
  if (handler.type === "command" && handler.asyncRewake && session.attended) queueMicrotask(() => release());
  else if (handler.type === "command" && handler.async) toBackground();
  return { done, awaited, cancel: () => end({ stderr: "The hook was cancelled." }) };
}
