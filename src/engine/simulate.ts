import type { HookEvent } from "../contract/events.ts";
import { eventNames, events, isEventName } from "../contract/table.ts";
import type { Env } from "../lib/dirs.ts";
import { messageOf, UsageError } from "../lib/errors.ts";
import { didYouMean } from "../lib/text/suggest.ts";
import { isRecord } from "../lib/text/text.ts";
import type { PartialEvent } from "../sdk/builders.ts";
import { createEngine, type EngineOptions } from "./engine.ts";
import type { Result } from "./result.ts";
import { outputText } from "./tools.ts";

/** Checks an event that a person wrote. Only its name is required, and a tool's name implies PreToolUse. */
export function checkEvent(value: unknown): PartialEvent {
  if (!isRecord(value)) throw new UsageError("The event must be a JSON object.");
  const name = value.hook_event_name ?? (value.tool_name ? "PreToolUse" : undefined);
  if (name === undefined) throw new UsageError('The event has no "hook_event_name".');
  if (!isEventName(name))
    throw new UsageError(`There is no event ${JSON.stringify(name)}.${didYouMean(String(name), eventNames)}`);
  for (const field of ["cwd", "session_id", "tool_name"]) {
    if (field in value && typeof value[field] !== "string")
      throw new UsageError(`The event's "${field}" must be a string.`);
  }
  if ("tool_input" in value && !isRecord(value.tool_input))
    throw new UsageError(`The event's "tool_input" must be an object.`);
  return { ...("tool_name" in value && { tool_input: {} }), ...value, hook_event_name: name } as PartialEvent;
}

export function parseEvent(text: string): PartialEvent {
  if (!text.trim())
    throw new UsageError('There is no event on stdin. Pipe one in, or describe one, as with --bash "git push".');
  let value: unknown;
  try {
    value = JSON.parse(text.trim());
  } catch (error) {
    throw new UsageError(`The event is not one JSON value: ${messageOf(error)}`);
  }
  return checkEvent(value);
}

/** A trial must not post into, or pass for, the live session of whoever runs it. */
export const withoutLiveSession = (env: Env): Env =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !/^(CLAUDE_CODE_MESSAGING_|TENTERHOOK_RUN$)/.test(name)));

function modelIsCalledNext(name: HookEvent["hook_event_name"], { blocked, endsTurn }: Result): boolean {
  if (endsTurn || ["SessionEnd", "StopFailure", "Interrupt"].includes(name)) return false;
  return !events[name].sendsBack || name === "TaskCompleted" || blocked;
}

/** The tool's output as the model gets it, where a hook tried to change or object to it. */
function outputSeen(event: PartialEvent, { trace, updatedOutput }: Result): string[] {
  const touched = trace.some(({ answers }) => answers.some(({ kind }) => kind === "block" || kind === "replaceOutput"));
  if (event.hook_event_name !== "PostToolUse" || !touched) return [];
  return [outputText(updatedOutput ?? event.tool_response)].filter(Boolean);
}

/** One event in a session of its own. Background hooks get `waitMs` to finish, and are then ended. */
export async function simulate(event: PartialEvent, options: EngineOptions & { waitMs?: number }): Promise<Result> {
  const engine = createEngine(options);
  try {
    const result = await engine.fire(event);
    (result.endsTurn ? result.toModelLater : result.toModel).unshift(...outputSeen(event, result));
    const waited = new Promise((late) => setTimeout(late, options.waitMs ?? 10_000).unref());
    await Promise.race([engine.settled(), waited]);
    const late = engine.takeLate();
    for (const { text, wakes } of late)
      (wakes || modelIsCalledNext(event.hook_event_name, result) ? result.toModel : result.toModelLater).push(text);
    if (late.length)
      result.races.push("The model hears from a background hook with its first request after that hook ends.");
    return result;
  } finally {
    await engine.close();
  }
}
