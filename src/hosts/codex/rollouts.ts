// Codex records each output, and each edit's diff, in a rollout before any hook is asked. A subagent has its own.

import { dirname, join } from "node:path";
import { attempt } from "../../lib/errors.ts";
import { listFolder } from "../../lib/fs/files.ts";
import { readBytes } from "../../lib/fs/jsonl.ts";
import type { SessionFiles } from "../../sdk/feature.ts";
import { type Edit, overwriteRecords } from "../overwrite.ts";

const lastTwoIn = (folder: string): string[] =>
  listFolder(folder)
    .sort()
    .slice(-2)
    .map((name) => join(folder, name));

/** The session's rollout, and those of its subagents. Each lies in the folder of the day when it began: `2030/12/31`. */
export function rolloutsOf({ transcript_path: own, session_id }: SessionFiles): string[] {
  if (!own) return [];
  const lastDays = lastTwoIn(join(own, "../../../..")).flatMap(lastTwoIn).flatMap(lastTwoIn).slice(-2);
  const isOfSession = (file: string): boolean =>
    file === own || Boolean(attempt(() => readBytes(file, 0, 500).includes(`"session_id":"${session_id}"`)));
  return [...new Set([dirname(own), ...lastDays])]
    .flatMap((day) => listFolder(day).flatMap((name) => (/^rollout-.*\.jsonl$/.test(name) ? join(day, name) : [])))
    .filter(isOfSession);
}

const isShown = (line: string): boolean =>
  /"item":\{"type":"(CommandExecution|McpToolCall|FileChange)"/.test(line.slice(0, 500));

export async function editRollouts(session: SessionFiles, edit: Edit): Promise<void> {
  for (const file of rolloutsOf(session)) await overwriteRecords(file, isShown, edit);
}
