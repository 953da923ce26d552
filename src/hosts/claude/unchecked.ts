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

const word = /[\w+/.~-]{8,}/g;

/**
 * What the model read in this turn of attachments, skills, errors and the person's `!` commands, which only the mod can
 * edit. Words of the model's own calls are left out, since an error may quote a token that it made up.
 */
export function uncheckedOutputs(transcript: string, promptId?: string): string {
  const all = attempt(() => lastLines(transcript)) ?? [];
  const turn = all.slice(Math.max(0, promptId ? all.findIndex((line) => line.includes(promptId)) : 0));
  const textOf = (kind: RegExp, lines = turn): string =>
    parseJsonLines<Row>(lines.filter((line) => kind.test(line)).join("\n"))
      .flatMap(({ attachment, message, rendered }) => stringsIn(rendered ?? (attachment ?? message)?.content))
      .join("\n");
  const unchecked = textOf(attached);
  const typed = new Set(unchecked && textOf(/"type":"tool_use"/).match(word));
  // A `!` command can come before the turn's prompt.
  const commands = textOf(/"content":"<bash-stdout>/, all);
  return unchecked.replace(word, (each) => (typed.has(each) ? "" : each)) + (commands && `\n${commands}`);
}
