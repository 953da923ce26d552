import { attempt } from "../../lib/errors.ts";
import { lastLines } from "../../lib/fs/jsonl.ts";
import { stringsIn } from "../../lib/text/text.ts";
import { rowsOf, withoutTyped } from "../unchecked.ts";
import { subagentTranscripts } from "./records.ts";
import { entryIn } from "./transcript.ts";

interface Row {
  attachment?: { content?: unknown };
  message?: { content?: unknown };
  /** An attachment as the model got it. */
  rendered?: unknown;
}

/** What the host added by itself. A queued prompt is the person's own, and the lists of tools are full of examples. */
const attached =
  /"attachment":\{"type":"file"|"attachment":\{"type":"(?!queued_command|deferred_tools).*"rendered":|"isMeta":true|"is_error":true/;

const replacing = /"attachment":\{"type":"hook_success".*?"toolUseID":"([^"]+)".*updated(?:MCP)?ToolOutput/;

/** The results that a hook replaced. The last hook to end wins, and that need not be ours. */
function replacedResults(turn: string[]): Row[] {
  const calls = new Set(turn.flatMap((line) => line.match(replacing)?.[1] ?? []));
  const isReplaced = (line: string): boolean => calls.has(line.match(/"tool_use_id":"([^"]+)"/)?.[1] ?? "");
  return calls.size ? rowsOf(turn.filter(isReplaced), /"type":"tool_result"/) : [];
}

const textsOf = (rows: Row[]): unknown[] =>
  rows.map(({ attachment, message, rendered }) => rendered ?? (attachment ?? message)?.content);

const linesOf = (transcript: string): string[] => attempt(() => lastLines(transcript)) ?? [];

function readIn(lines: string[]): string {
  const read = textsOf([...rowsOf<Row>(lines, attached), ...replacedResults(lines)]);
  return withoutTyped(read, () => textsOf(rowsOf(lines, /"type":"tool_use"/)));
}

/**
 * What the models read since the last turn's stop of attachments, skills, errors, other hooks' words and replacements, and
 * the person's `!` and `/` commands, which only the mod can edit.
 */
export function uncheckedOutputs(transcript: string, promptId: string | undefined, viaMod: boolean): string {
  const all = linesOf(transcript);
  const prompt = promptId ? all.findIndex((line) => line.includes(promptId)) : 0;
  const lastStop = all.findLastIndex((line, index) => index < prompt && line.includes('"subtype":"stop_hook_summary"'));
  const turn = all.slice(lastStop + 1);
  const subagents = viaMod ? [] : subagentTranscripts(transcript, entryIn(all[lastStop] ?? "").at);
  const commands = stringsIn(textsOf(rowsOf(turn, /"content":"<(bash|local-command)-stdout>/)));
  return [...[turn, ...subagents.map(linesOf)].map(readIn), ...commands].join("\n");
}
