import { basename } from "node:path";
import { boundedRegex } from "../lib/text/regex.ts";
import type { EventName, HookEvent } from "./events.ts";
import { events } from "./table.ts";

export type Matcher =
  | { kind: "all" }
  | { kind: "names"; names: string[] }
  | { kind: "regex"; fits(value: string): boolean }
  | { kind: "invalid" };

/** Tools' former names, which still match. */
const formerNames = new Map([
  ["Agent", ["Task"]],
  ["TaskStop", ["KillShell", "KillBash"]],
]);

export const namesOfTool = (tool: string): string[] => [tool, ...(formerNames.get(tool) ?? [])];

/** How the host reads a matcher on this event. */
export function parseMatcher(event: EventName, matcher: string | undefined): Matcher {
  if (!matcher || matcher === "*" || !events[event].matches) return { kind: "all" };
  const plain = event === "FileChanged" || event === "StopFailure" ? /^[\w|]+$/ : /^[\w ,|-]+$/;
  if (plain.test(matcher)) {
    const names = matcher.split(/[|,]/).map((name) => name.trim());
    return { kind: "names", names: names.filter(Boolean) };
  }
  const fits = boundedRegex(matcher);
  return fits ? { kind: "regex", fits } : { kind: "invalid" };
}

/** Whether a matcher takes this value, such as a tool's name. */
export function matcherMatches(event: EventName, matcher: string | undefined, value: string): boolean {
  const parsed = parseMatcher(event, matcher);
  // The host's internal agents have an empty type, and it applies no matcher to an empty value.
  if (parsed.kind === "all" || !value) return true;
  const values = events[event].matches === "tool_name" ? namesOfTool(value) : [value];
  if (parsed.kind === "names") return values.some((name) => parsed.names.includes(name));
  return parsed.kind === "regex" && values.some(parsed.fits);
}

/** What an event's matchers are compared with. */
export function matchedValue(event: HookEvent): string {
  const field = events[event.hook_event_name].matches;
  const value = String((field && (event as unknown as Record<string, unknown>)[field]) ?? "");
  return field === "file_path" ? basename(value) : value;
}

/** A permission rule, as in `if`. */
export interface Rule {
  tool: string;
  /** What stands in the parentheses. Absent for every call of the tool. */
  pattern?: string;
}

/** The host takes a malformed rule whole as a tool's name, so it matches nothing. */
export function parseRule(rule: string): Rule {
  const [, tool, pattern] = rule.match(/^([^(]+)\((.*)\)$/s) ?? [];
  if (tool === undefined) return { tool: rule };
  return pattern && pattern !== "*" ? { tool, pattern: pattern.replace(/\\([()])/g, "$1") } : { tool };
}

/** Only these events carry a call for `if` to test. On any other, a hook with `if` never runs. */
export const takesCondition = (event: EventName): boolean => events[event].matches === "tool_name";
