import { maskStart } from "../../lib/secrets/redact.ts";
import { clip } from "../../lib/text/text.ts";

const shellSyntax = (text: string): number => text.match(/\$\(|[`;|]|&&/g)?.length ?? 0;

/** A person approves the whole call, so a cut is never silent. */
export const cutOpenly = (text: string, limit: number): string =>
  text.length <= limit ? text : `${clip(text, limit)}\n[Cut off: the rest is not shown here.]`;

/** The text with its secrets masked, and a warning where a mask covers what may be another command. */
export async function maskForApproval(text: string, limit: number): Promise<string> {
  const { start, masked } = await maskStart(text, limit);
  const warning = shellSyntax(masked) < shellSyntax(start) ? "[A masked part holds shell syntax.]\n" : "";
  // PostgreSQL's text cannot hold a NUL.
  return (
    warning + cutOpenly(masked, start === text ? limit : Math.min(limit, masked.length - 1)).replaceAll("\0", "\\0")
  );
}
