import { attempt } from "../../lib/errors.ts";
import { lastLines, parseJsonLines } from "../../lib/fs/jsonl.ts";
import { stringsIn } from "../../lib/text/text.ts";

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
function replacedResults(turn: string[]): string[] {
  const calls = new Set(turn.flatMap((line) => line.match(replacing)?.[1] ?? []));
  return calls.size ? turn.filter((line) => calls.has(line.match(/"tool_use_id":"([^"]+)"/)?.[1] ?? "")) : [];
}

const word = /[\w+/.~-]{8,}/g;

/**
 * What the model read in this turn of attachments, skills, errors, other hooks' replacements and the person's `!` commands,
 * which only the mod can edit. Words of the model's own calls are left out, since an error may quote a token that it made up.
 */
export function uncheckedOutputs(transcript: string, promptId?: string): string {
  const all = attempt(() => lastLines(transcript)) ?? [];
  const turn = all.slice(Math.max(0, promptId ? all.findIndex((line) => line.includes(promptId)) : 0));
  const ofKind = (kind: RegExp, lines = turn): string[] => lines.filter((line) => kind.test(line));
  const textOf = (lines: string[]): string =>
    parseJsonLines<Row>(lines.join("\n"))
      .flatMap(({ attachment, message, rendered }) => stringsIn(rendered ?? (attachment ?? message)?.content))
      .join("\n");
  const unchecked = textOf([...ofKind(attached), ...replacedResults(turn)]);
  const typed = new Set(unchecked && textOf(ofKind(/"type":"tool_use"/)).match(word));
  // A `!` command can come before the turn's prompt.
  const commands = textOf(ofKind(/"content":"<bash-stdout>/, all));
  return unchecked.replace(word, (each) => (typed.has(each) ? "" : each)) + (commands && `\n${commands}`);
}
