import type { HookEvent } from "../contract/events.ts";
import { matchedValue, matcherMatches, parseMatcher, takesCondition } from "../contract/matcher.ts";
import { events } from "../contract/table.ts";
import { lazy } from "../lib/memo.ts";
import { labelOf } from "./label.ts";
import type { RuleFolders } from "./rules.ts";
import type { LoadedHook } from "./settings.ts";
import { formatPath } from "./validate.ts";

/** Loads a shell parser, which most settings do not need. */
export const loadRules = lazy(() => import("./rules.ts"));

export interface Selected {
  hook: LoadedHook;
  /** The event as this hook is given it. */
  event: HookEvent;
  /** Why the hook does not run. */
  skipped?: string;
  /** Its `if` rule covers only what a wrapper runs, so the host lets it refuse the call, but not approve or change it. */
  wrapped?: boolean;
}

/** A hook that names Bash also gets a Monitor's command, dressed as a Bash call. */
function presentedTo({ matcher, handler }: LoadedHook, event: HookEvent): HookEvent {
  if (event.hook_event_name !== "PreToolUse" || event.tool_name !== "Monitor" || !event.tool_input.command)
    return event;
  const takesMonitor = matcherMatches("PreToolUse", matcher, "Monitor") && !handler.if?.startsWith("Bash");
  const { command, description } = event.tool_input;
  return takesMonitor ? event : { ...event, tool_name: "Bash", tool_input: { command, description } };
}

function mismatch({ event: name, matcher, handler }: LoadedHook, event: HookEvent): string | undefined {
  const value = matchedValue(event);
  if (!matcherMatches(name, matcher, value)) {
    const broken = parseMatcher(name, matcher).kind === "invalid";
    return `its matcher "${matcher}" ${broken ? "is not a valid regular expression" : `does not match "${value}"`}`;
  }
  if (handler.type !== "function" && !events[name].handlers.includes(handler.type))
    return `the host runs no ${handler.type} handler on ${name}`;
  if (handler.type === "mcp_tool" && name === "SessionStart" && value !== "clear" && value !== "compact")
    return "MCP servers are not connected yet at launch";
  return handler.if && !takesCondition(name) ? `it has an "if", and ${name} has no call to test` : undefined;
}

/** Handlers with the same identity run once. Those of different plugins are never the same. */
export function identityOf({ handler, source }: LoadedHook): unknown {
  if (handler.type === "function") return handler;
  const what = handler.type === "command" ? [handler.shell ?? "bash", handler.command, handler.args] : labelOf(handler);
  const input = handler.type === "mcp_tool" ? (handler.input ?? {}) : undefined;
  return JSON.stringify([source.plugin?.root, handler.type, what, input, handler.if ?? ""]);
}

const identities = new WeakMap<LoadedHook, unknown>();

/** Every hook of the event, in order, with the reason for each that the host would not run. */
export async function selectHooks(
  hooks: readonly LoadedHook[],
  given: HookEvent,
  places: RuleFolders,
): Promise<Selected[]> {
  const selected: Selected[] = [];
  const kept = new Map<unknown, Selected>();
  for (const hook of hooks) {
    if (hook.event !== given.hook_event_name) continue;
    const event = presentedTo(hook, given);
    const entry: Selected = { hook, event, skipped: hook.off ?? mismatch(hook, event) };
    selected.push(entry);
    const rule = hook.handler.if;
    const fit = !entry.skipped && rule && "tool_name" in event && (await loadRules()).ruleFit(rule, event, places);
    if (fit === "no") entry.skipped = `its "if" rule ${rule} does not cover this call`;
    if (fit === "wrapped") entry.wrapped = true;
    if (entry.skipped) continue;
    const identity = identities.get(hook) ?? identityOf(hook);
    identities.set(hook, identity);
    const earlier = kept.get(identity);
    if (earlier)
      earlier.skipped = `the same handler is at ${formatPath(hook.path)} in ${hook.source.file}, and runs once`;
    kept.set(identity, entry);
  }
  return selected;
}
