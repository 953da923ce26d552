import type { PolicyFiles } from "../config/trust.ts";
import type { EventName, HookEvent } from "../contract/events.ts";
import { reasonOf } from "../contract/outcome.ts";
import { features } from "../features/index.ts";
import { readRecording, relocated, replayedFeatures, replayedVerdict } from "../features/recorder/recording.ts";
import { clip } from "../lib/text/text.ts";
import type { Workspace } from "../sdk/feature.ts";
import { withTrial } from "./trial.ts";

export interface Change {
  line: number;
  event: EventName;
  summary: string;
  before: string;
  after: string;
  reason: string;
}

export interface Replayed {
  events: number;
  /** Events that cannot be judged again: another host's tools, in their own form. */
  skipped: number;
  changes: Change[];
}

function summaryOf(event: HookEvent): string {
  if ("prompt" in event) return clip(String(event.prompt), 200);
  if (!("tool_name" in event)) return "";
  const { command, file_path: path } = event.tool_input ?? {};
  return typeof command === "string" ? command : `${event.tool_name} ${path ?? ""}`.trim();
}

/** Judges each recorded event under the project's files as given, and keeps those whose verdict differs. */
export function replay(file: string, workspace: Workspace, files: PolicyFiles | undefined): Promise<Replayed> {
  const judges = features.filter(({ name }) => replayedFeatures.includes(name));
  return withTrial(workspace, files, async ({ judge }) => {
    const replayed: Replayed = { events: 0, skipped: 0, changes: [] };
    for await (const { event, host, verdict: before, line } of readRecording(file)) {
      replayed.events++;
      const foreign = host !== "claude" && "tool_name" in event && event.tool_name !== "Bash";
      const outcome = foreign ? undefined : await judge(relocated(event, workspace.project), judges);
      const after = outcome && replayedVerdict(outcome);
      if (!outcome || !after) replayed.skipped++;
      else if (after !== before)
        replayed.changes.push({
          line,
          event: event.hook_event_name,
          summary: summaryOf(event),
          before,
          after,
          reason: reasonOf(outcome),
        });
    }
    return replayed;
  });
}
