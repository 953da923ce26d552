import { attempt } from "../../lib/errors.ts";
import { lastLines } from "../../lib/fs/jsonl.ts";
import { stringsIn } from "../../lib/text/text.ts";
import { rowsOf, withoutTyped } from "../unchecked.ts";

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

/**
 * What the model read in this turn of attachments, skills, errors, other hooks' replacements and the person's `!` commands,
 * which only the mod can edit.
 */
export function uncheckedOutputs(transcript: string, promptId?: string): string {
  const all = attempt(() => lastLines(transcript)) ?? [];
  const turn = all.slice(Math.max(0, promptId ? all.findIndex((line) => line.includes(promptId)) : 0));
  const textsOf = (rows: Row[]): unknown[] =>
    rows.map(({ attachment, message, rendered }) => rendered ?? (attachment ?? message)?.content);
  const read = textsOf([...rowsOf<Row>(turn, attached), ...replacedResults(turn)]);
  // A `!` command can come before the turn's prompt.
  const commands = stringsIn(textsOf(rowsOf(all, /"content":"<bash-stdout>/)));
  return [withoutTyped(read, () => textsOf(rowsOf(turn, /"type":"tool_use"/))), ...commands].join("\n");
}
