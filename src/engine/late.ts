import type { EventName } from "../contract/events.ts";
import { attempt } from "../lib/errors.ts";
import { isRecord } from "../lib/text/text.ts";
import { checkOutput, type HookOutput, specificFields } from "./output.ts";
import type { HandlerResult } from "./types.ts";

export const announcesAsync = (value: unknown): boolean => isRecord(value) && value.async === true;

/** A command can send itself to the background with its first line. */
export const isAsyncAnnouncement = (line: string): boolean =>
  line.includes('"async"') && announcesAsync(attempt(() => JSON.parse(line)));

/** What the model is told of a hook that ran in the background. Here the host also finds JSON among other lines. */
export function readLateResult(event: EventName, title: string, { code, stdout, stderr }: HandlerResult): string[] {
  const output: HookOutput | undefined = [stdout, ...stdout.split("\n")]
    .map((line): unknown => line.trimStart().startsWith("{") && attempt(() => JSON.parse(line)))
    .find((value): value is Record<string, unknown> => isRecord(value) && !announcesAsync(value));
  const complaint =
    code === 2 &&
    event.includes("ToolUse") &&
    stderr.trim() &&
    `${title} hook ran in the background and exited with code 2, so it didn't block anything. Its stderr: ${stderr.trim()}`;
  // From a valid answer the host takes only the fields of its event. From an invalid one it takes what it can.
  const own = output?.hookSpecificOutput;
  const isStripped =
    own && checkOutput(event, { ...output }).kind !== "invalid" && !specificFields(own.hookEventName).additionalContext;
  return [complaint, output?.systemMessage, !isStripped && own?.additionalContext].filter(
    (said): said is string => typeof said === "string" && said !== "",
  );
}
