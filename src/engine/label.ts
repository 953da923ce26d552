import type { HookEvent } from "../contract/events.ts";
import { events } from "../contract/table.ts";
import type { Handler } from "./types.ts";

/** A handler as the host quotes it. */
export function labelOf(handler: Handler): string {
  switch (handler.type) {
    case "command":
      return [handler.command, ...(handler.args ?? [])].join(" ");
    case "http":
      return handler.url;
    case "mcp_tool":
      return `${handler.server}/${handler.tool}`;
    case "function":
      return handler.name ?? "function";
    default:
      return handler.prompt;
  }
}

/** An event as the host names it to the model, such as `PreToolUse:Bash`. */
export const titleOf = (event: HookEvent): string =>
  events[event.hook_event_name].matches === "tool_name" && "tool_name" in event
    ? `${event.hook_event_name}:${event.tool_name}`
    : event.hook_event_name;
