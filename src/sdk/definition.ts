import type { Answer, AnswerKind } from "../contract/answers.ts";
import type { EventName } from "../contract/events.ts";
import { canGive, eventNames, events, isEventName } from "../contract/table.ts";
import { didYouMean } from "../lib/text/suggest.ts";
import { isRecord } from "../lib/text/text.ts";
import type { Call } from "./call.ts";
import type { Example, HookDefinition } from "./hook.ts";
import { toolNames } from "./tools.ts";

export type Phase = "on" | "watch";

/** A hook without its code. For each event that it handles, the tools that it is for, or null for all. */
export interface HookInfo extends Record<Phase, { [E in EventName]?: string[] | null }> {
  name: string;
  onFailure: "pass" | "ask";
  deadlineMs: number;
  examples: readonly Example[];
}

const keys = ["name", "on", "watch", "onFailure", "deadlineMs", "examples"];
const expectations = ["pass", "allow", "ask", "deny", "block"];
const maxDeadlineMs = 24 * 3_600_000;

function check(condition: unknown, message: () => string): asserts condition {
  if (!condition) throw new Error(message());
}

function toolsOf(phase: Phase, event: string, handler: unknown): string[] | null {
  check(isEventName(event), () => `There is no event "${event}".${didYouMean(event, eventNames)}`);
  check(
    phase === "on" || !events[event].replacesHost,
    () => `A hook that only watches ${event} breaks the host's worktrees.`,
  );
  if (typeof handler === "function") return null;
  const byTool = phase === "on" && events[event].matches === "tool_name" && isRecord(handler);
  check(
    byTool && Object.values(handler).every((one) => typeof one === "function"),
    () => `${phase}.${event} must be a function.`,
  );
  for (const tool of Object.keys(handler)) {
    const known = /^mcp__[\w-]+__[\w-]+$/.test(tool) || toolNames.some((name) => name === tool);
    check(
      known,
      () => `on.${event} has no typed tool "${tool}".${didYouMean(tool, toolNames)} One function can handle any tool.`,
    );
  }
  return Object.keys(handler);
}

function checkExample(example: unknown, index: number): void {
  const hasSubject = (value: Record<string, unknown>): boolean =>
    [value.shell, value.read, value.write].some((one) => typeof one === "string") || isRecord(value.event);
  check(
    isRecord(example) && hasSubject(example) && expectations.includes(String(example.expect)),
    () =>
      `examples[${index}] needs one of shell, read, write and event, and an "expect" of ${expectations.join(", ")}.`,
  );
}

/** Nothing type-checks a hook file before it runs, so this validates it: a typo must not make a hook that never fires. */
export function describeHook(hook: unknown): HookInfo {
  check(isRecord(hook), () => "The file must end with `export default defineHook({ ... })`.");
  for (const key of Object.keys(hook)) {
    const hint = isEventName(key) ? ' Handlers go under "on".' : didYouMean(key, keys);
    check(keys.includes(key), () => `A hook has no key "${key}".${hint}`);
  }
  const { name, onFailure = "pass", deadlineMs = 5000, examples = [] } = hook;
  check(typeof name === "string" && name.trim(), () => 'The hook has no "name".');
  check(onFailure === "pass" || onFailure === "ask", () => '"onFailure" must be "pass" or "ask".');
  check(
    typeof deadlineMs === "number" && deadlineMs > 0 && deadlineMs <= maxDeadlineMs,
    () => '"deadlineMs" must be above 0, and at most a day.',
  );
  check(Array.isArray(examples), () => '"examples" must be a list.');
  examples.forEach(checkExample);
  const handled = (phase: Phase): HookInfo[Phase] => {
    const handlers = hook[phase] ?? {};
    check(isRecord(handlers), () => `"${phase}" must be an object with a handler for each event.`);
    return Object.fromEntries(
      Object.entries(handlers).map(([event, handler]) => [event, toolsOf(phase, event, handler)]),
    );
  };
  return { name, onFailure, deadlineMs, examples, on: handled("on"), watch: handled("watch") };
}

/** A Monitor's command is a Bash call too, as it is for the host's matchers. */
export const toolOf = (call: Call | undefined): string =>
  call?.kind === "shell" && call.dialect === "posix" ? "Bash" : (call?.tool ?? "");

/** Calls the hook's handler for this event and tool, if it has one. */
export function callHook(hook: HookDefinition, phase: Phase, event: EventName, context: { call?: Call }): unknown {
  const handler: unknown = hook[phase]?.[event];
  const chosen = isRecord(handler) ? handler[toolOf(context.call)] : handler;
  return typeof chosen === "function" ? chosen(context) : undefined;
}

const isText = (value: unknown): boolean => typeof value === "string";

/** The field that each kind of answer cannot do without. For the rest it is the reason. */
const requiredFields: { [K in AnswerKind]?: [string, (value: unknown) => boolean] } = {
  tellModel: ["text", isText],
  tellUser: ["text", isText],
  display: ["text", isText],
  rewrite: ["input", isRecord],
  replaceOutput: ["output", (value) => value !== undefined],
  respond: ["action", isText],
  watchPaths: ["paths", (value) => Array.isArray(value) && value.every(isText)],
  worktree: ["path", isText],
};

/** What a handler returned, as answers that the event can give. */
export function answersFrom(event: EventName, reply: unknown): Answer[] {
  if (!reply) return [];
  const answers = [reply].flat().filter(Boolean);
  for (const answer of answers) {
    check(
      isRecord(answer) && isText(answer.kind),
      () => "it returned something that is not an answer, such as deny(...) or tellModel(...)",
    );
    const kind = answer.kind as AnswerKind;
    const possible = Object.keys(events[event].can).join(", ") || "no answer";
    check(canGive(event, kind), () => `${event} cannot be answered with ${kind}. It takes ${possible}`);
    const [field, fits] = requiredFields[kind] ?? ["reason", isText];
    check(fits(answer[field]), () => `its ${kind} has no valid ${field}`);
  }
  return answers as Answer[];
}
