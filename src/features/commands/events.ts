import type { EventName } from "../../contract/events.ts";
import { canGive, events } from "../../contract/table.ts";

export const defaultTimeoutMs = 60_000;

/** Where an event's files come from: its tool calls, its `file_path`, or what changed since the prompt. */
export function filesOn(event: EventName): "calls" | "path" | "turn" | undefined {
  if (events[event].matches === "tool_name" || event === "PostToolBatch") return "calls";
  if (["FileChanged", "ConfigChange", "InstructionsLoaded"].includes(event)) return "path";
  return ["Stop", "SubagentStop", "TaskCompleted", "TeammateIdle"].includes(event) ? "turn" : undefined;
}

export function answerFor(
  event: EventName,
  meaning: "tell-user" | "tell-model" | "ask" | "block",
): "tellUser" | "tellModel" | "ask" | "deny" | "block" {
  if (meaning === "block") return canGive(event, "deny") ? "deny" : "block";
  return meaning === "ask" ? meaning : meaning === "tell-user" ? "tellUser" : "tellModel";
}
