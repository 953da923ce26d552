import { stripVTControlCharacters, styleText } from "node:util";
import { Failure, UsageError } from "../lib/errors.ts";
import { oneLine, visible } from "../lib/text/text.ts";
import type { Check } from "../sdk/feature.ts";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

const coloured = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";

/** Text that is safe for a terminal. Only `paint` makes it, so that no one else's escapes get through. */
class Painted {
  readonly text: string;
  constructor(text: string) {
    this.text = text;
  }
}

export type Text = string | Painted;

const safe = (part: Text): string => (part instanceof Painted ? part.text : visible(part));

export const paint = (style: Style, text: string): Text =>
  new Painted(coloured ? styleText(style, visible(text)) : visible(text));

/** A line of results, on stdout. */
export const print = (...parts: Text[]): void => void process.stdout.write(`${parts.map(safe).join("")}\n`);

/** A line of progress, on stderr. */
export const progress = (text: string): void => void process.stderr.write(`${visible(text)}\n`);

export const printJson = (value: unknown): void =>
  void process.stdout.write(`${visible(JSON.stringify(value, null, 2))}\n`);

/** Latin letters and common punctuation, which take one column each. */
const narrow = /^[ -~\u00c0-\u024f\u2010-\u2027]*$/;

/** The columns that a cell takes in a terminal. */
function width(cell = ""): number {
  const text = stripVTControlCharacters(cell);
  // string-width takes longer to load than most commands take to run, so only a cell that needs it loads it.
  return narrow.test(text) ? text.length : (require("string-width") as typeof import("string-width")).default(text);
}

/** Rows in aligned columns, one line each. */
export function printTable(rows: readonly (readonly Text[])[]): void {
  const cells = rows.map((row) => row.map((cell) => (cell instanceof Painted ? cell.text : visible(oneLine(cell)))));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, width(row[column])), 0),
  );
  for (const row of cells) {
    const padded = row.map((cell, column) => cell + " ".repeat(Math.max(0, (widths[column] ?? 0) - width(cell))));
    print(new Painted(padded.join("  ").trimEnd()));
  }
}

const verdictStyles: Record<string, Style> = {
  pass: "green",
  allow: "green",
  ok: "green",
  ask: "yellow",
  defer: "yellow",
  warning: "yellow",
};

export const paintVerdict = (verdict: string): Text => paint(verdictStyles[verdict] ?? "red", verdict);

export function printChecks(checks: readonly Check[]): void {
  printTable(
    checks.flatMap(({ name, status, message, fix }) => [
      [paintVerdict(status), name, message],
      ...(fix ? [["", "", paint("dim", fix)]] : []),
    ]),
  );
}

/** Asks the person. With no terminal to ask at, only `--yes` will do. */
export async function confirm(message: string, yes: boolean | undefined): Promise<boolean> {
  if (yes) return true;
  if (!process.stdin.isTTY) throw new UsageError(`${message} There is no terminal to ask at: pass --yes to confirm.`);
  const prompts = await import("@clack/prompts");
  const answer = await prompts.confirm({ message: visible(message), output: process.stderr });
  // Ctrl-C ends the command. Taken for a no, it would lead to the next question.
  if (prompts.isCancel(answer)) throw new Failure("Cancelled.");
  return answer;
}
