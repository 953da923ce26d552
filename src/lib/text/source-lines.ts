import { clip } from "./text.ts";

// Lines of a user's file inside a message. They have a form of their own, so that a report to a hub can leave them out.

/** The first few lines, marked as taken out or put in. */
export const sourceLines = (mark: "-" | "+", text = ""): string[] =>
  (text ? text.split("\n", 6) : []).map((line) => `    ${mark} ${clip(line, 160)}`);

export const withoutSourceLines = (message: string): string => message.replace(/\n {4}[-+] [^\n]*/g, "");
