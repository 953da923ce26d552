import type { EventName } from "./events.ts";
import type { HandlerKind } from "./table.ts";

// From Claude Code's changelog, and from public installers' tables where the changelog is silent.

/** The first Claude Code that knows each event. */
export const eventSince: Record<EventName, string> = {
  PreToolUse: "1.0.38",
  PostToolUse: "1.0.38",
  Notification: "1.0.38",
  Stop: "1.0.38",
  SubagentStop: "1.0.41",
  PreCompact: "1.0.48",
  UserPromptSubmit: "1.0.54",
  SessionStart: "1.0.62",
  SessionEnd: "1.0.85",
  SubagentStart: "2.0.43",
  PermissionRequest: "2.0.45",
  PostToolUseFailure: "2.0.56",
  Setup: "2.1.10",
  TeammateIdle: "2.1.33",
  TaskCompleted: "2.1.33",
  ConfigChange: "2.1.49",
  WorktreeCreate: "2.1.50",
  WorktreeRemove: "2.1.50",
  InstructionsLoaded: "2.1.69",
  Elicitation: "2.1.76",
  ElicitationResult: "2.1.76",
  PostCompact: "2.1.76",
  StopFailure: "2.1.78",
  CwdChanged: "2.1.83",
  FileChanged: "2.1.83",
  TaskCreated: "2.1.84",
  PermissionDenied: "2.1.89",
  PostToolBatch: "2.1.118",
  MessageDisplay: "2.1.152",
  DirectoryAdded: "2.1.219",
  PreModelSwitch: "2.1.251",
  PostModelSwitch: "2.1.251",
  // No source names the first release of these three. Each is the one after the last that is known to lack it.
  UserPromptExpansion: "2.1.115",
  Interrupt: "2.1.297",
  PreSkillShellCommand: "2.1.297",
};

/** The first Claude Code that runs each kind of handler. No source dates `prompt` or `agent`. */
export const handlerSince: Partial<Record<HandlerKind, string>> = { http: "2.1.63", mcp_tool: "2.1.118" };

/** The first Claude Code that reads each of a handler's fields. An older one ignores the field. */
export const fieldSince = {
  timeout: "1.0.41",
  if: "2.1.85",
  args: "2.1.139",
  continueOnBlock: "2.1.139",
  onFailure: "2.1.295",
} as const;

/** The oldest Claude Code in which our mod is known to work. From 2.1.287 to 2.1.335 a mod cannot hold a process open. */
export const modsSince = "2.1.341";

/** Before this release, one unknown event name voids the whole settings file. */
export const unknownEventsIgnoredSince = "2.1.101";

/** Before this release, auto mode's classifier answered a hook's `ask` in the person's place. */
export const askHoldsInAutoSince = "2.1.211";

const sortable = (version: string): string => version.replace(/\d+/g, (part) => part.padStart(8, "0"));

export const isOlder = (version: string, than: string): boolean => sortable(version) < sortable(than);
