import { basename, dirname, normalize, sep } from "node:path";
import type { HookEvent } from "../../contract/events.ts";
import { isRecord } from "../../lib/text/text.ts";
import { type EndEvent, endingOf, exitCodeIn, isEnd } from "../ending.ts";
import type { Incoming } from "../host.ts";
import { outputOf } from "../output.ts";
import { textOr } from "../translate.ts";
import { othersOutput } from "./mod/protocol.ts";
import { sessionFolder } from "./transcript.ts";
import { uncheckedOutputs } from "./unchecked.ts";

/** The files that a result names in the session's own folder for long outputs. */
function savedOutputs({ transcript_path: transcript }: EndEvent, result: unknown): string[] {
  if (!transcript?.endsWith(".jsonl")) return [];
  const folder = sessionFolder(transcript, "tool-results") + sep;
  const text = isRecord(result) ? textOr(result.persistedOutputPath, "") : textOr(result, "");
  const names = text.split(folder).flatMap((rest, index) => (index && rest.match(/^[\w-]+\.\w+/)?.[0]) || []);
  return [...new Set(names)].map((name) => folder + name);
}

/** Not an event of the host's: a shell is exiting with an error, and the host has yet to read its output. */
export const shellFailedEvent = "ShellFailed";

const isOutputFile = (file: string, session: string): boolean =>
  file.endsWith(".output") && basename(dirname(file)) === "tasks" && basename(dirname(dirname(file))) === session;

export const failedShellOutput = (file: string, session: string): Pick<Incoming, "output"> => ({
  output: outputOf("", true, isOutputFile(normalize(file), session) ? [normalize(file)] : []),
});

/** The output files of the background jobs whose end a notice announces. */
function jobOutputs(notice: string, session: string): string[] {
  return [...notice.matchAll(/<output-file>([^<\n]+\.output)<\/output-file>\s*<status>(?:completed|failed|killed)</g)]
    .map(([, file = ""]) => normalize(file))
    .filter((file) => isOutputFile(file, session));
}

/** The host's words for an Escape, at a call's prompt or while it runs. A No with a word for the model has more. */
const isEscape = (error: string): boolean =>
  /interrupted by user|user doesn't want to (proceed|take)/i.test(error) && !/user said/i.test(error);

/** What an event has for the way back. `viaMod`: the mod is loaded, and it alone can replace the output of a failure. */
export function wayBackOf(event: HookEvent, viaMod: boolean, ran = true): Pick<Incoming, "ended" | "output"> {
  if (event.hook_event_name === "UserPromptSubmit") {
    const notice = textOr(event.prompt, "");
    if (!notice.startsWith("<task-notification>")) return {};
    // The mod has the notice itself edited, where it enters the conversation.
    return { output: outputOf(viaMod ? "" : notice, viaMod, jobOutputs(notice, event.session_id)) };
  }
  if (event.hook_event_name === "Stop")
    return { output: outputOf(uncheckedOutputs(textOr(event.transcript_path, ""), event.prompt_id, viaMod), false) };
  if (!isEnd(event)) return {};
  if (event.hook_event_name === "PostToolUseFailure") {
    const exitCode = exitCodeIn(event, textOr(event.error, "").match(/^Exit code (\d+)/));
    return endingOf(event, outputOf(event.error, viaMod, savedOutputs(event, event.error)), {
      ran,
      hostGoesOn: viaMod,
      exitCode,
      ...(!ran && { interrupted: isEscape(textOr(event.error, "")) }),
    });
  }
  const result = event.tool_response;
  const fields = isRecord(result) ? result : {};
  const background = Boolean(fields.backgroundTaskId || fields.isAsync) || event.tool_name === "Monitor";
  const shown = othersOutput in event ? event[othersOutput] : result;
  return endingOf(event, outputOf(shown, true, savedOutputs(event, result)), {
    background,
    hostGoesOn: viaMod,
    interrupted: fields.interrupted === true,
    // The host reports exit 1 from grep, diff or test as a success, with a word on what it means.
    exitCode: background ? undefined : fields.returnCodeInterpretation ? 1 : exitCodeIn(event, null),
  });
}
