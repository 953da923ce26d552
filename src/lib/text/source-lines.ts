import { clip } from "./text.ts";

// Lines of a user's file inside a message. They have a form of their own, so that a report to a hub can leave them out.

/** The first few lines, marked as taken out or put in. */
export const sourceLines = (mark: "-" | "+", text = ""): string[] =>
  (text ? text.split("\n", 6) : []).map((line) => `    ${mark} ${clip(line, 160)}`);

const envHeading = ", without its secrets and comments:\n";

/** What may be shown of an env file. It stands last in its message. */
export const envLines = (path: string, lines: string[]): string => clip(path + envHeading + lines.join("\n"), 4000);

export function withoutSourceLines(message: string): string {
  const heading = message.indexOf(envHeading);
  const rest = heading < 0 ? message : message.slice(0, Math.max(0, message.lastIndexOf("\n", heading)));
  return rest.replace(/\n {4}[-+] [^\n]*/g, "");
}
