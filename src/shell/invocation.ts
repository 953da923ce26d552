import { statOf } from "../lib/fs/files.ts";
import { type Scope, trimSlash } from "./scope.ts";
import type { Change, Delete, Read, SimpleCommand, Write } from "./types.ts";
import { downloaded, startsUnknown, unknown } from "./unknown.ts";

/** One command, as the code that knows its program sees it. */
export interface Invocation {
  command: SimpleCommand;
  args: string[];
  scope: Scope;
  path(word: string): string;
  note(change: Change): void;
  /** Follows a command that this one starts, and gives what that would print. */
  run(argv: readonly string[], changes?: Partial<Scope>): string;
  /** Follows a line that this command hands to a new shell. */
  shell(text: string, changes?: Partial<Scope>): string;
  /** Follows a line in the current shell, as `eval` does. */
  evaluate(text: string): string;
}

/** Notes a program's effects. It returns what the program would print, if that can be told. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function with no return statement must fit
export type Program = (it: Invocation) => string | undefined | void;

/** By the names of programs, separated by spaces. */
export type Programs = Record<string, Program>;

const files = (words: readonly (string | undefined)[]): string[] =>
  words.filter((word): word is string => Boolean(word) && word !== "-");

export function reads(it: Invocation, words: readonly (string | undefined)[], more: Partial<Read> = {}): void {
  for (const word of files(words)) it.note({ kind: "read", how: "show", path: it.path(word), ...more });
}

export function writes(it: Invocation, words: readonly (string | undefined)[], more: Partial<Write> = {}): void {
  for (const word of files(words)) it.note({ kind: "write", how: "replace", path: it.path(word), ...more });
}

export function deletes(it: Invocation, words: readonly (string | undefined)[], more: Partial<Delete> = {}): void {
  for (const word of files(words)) it.note({ kind: "delete", path: it.path(word), ...more });
}

export const isFolder = ({ progress, elsewhere }: Scope, path: string): boolean =>
  progress.made.has(trimSlash(path)) || (!elsewhere && Boolean(statOf(path)?.isDirectory()));

/** The changes to a scope that put a command in another folder, if one is given. */
export const inFolder = (it: Invocation, folder: string | undefined): Partial<Scope> =>
  folder ? { cwd: trimSlash(it.path(folder)) } : {};

/** Stands for what a program prints, where that cannot be told. Output made from a download still counts as downloaded. */
export const outputOf = ({ scope, command }: Invocation): string =>
  scope.stdin?.includes(downloaded) ? downloaded : unknown(`${command.program}-output`);

/**
 * What a filter of lines may let through. The files that `find` stands for are left out, since a filter may narrow
 * them to anything.
 */
export function filtered(it: Invocation, convert: (input: string) => string = String): string | undefined {
  const { stdin, piped } = it.scope;
  if (!piped || !stdin || stdin.length > 10_000) return undefined;
  const ending = it.command.program === "grep" && it.args.at(-1)?.match(/^\\(\.\w+)\$$/)?.[1];
  if (ending && startsUnknown(stdin) && !stdin.includes(downloaded)) return `${unknown("found")}${ending}\n`;
  // Some of the files of one type are still files of that type.
  const picksLines =
    /^(head|tail|grep)$/.test(it.command.program) && linesOf(stdin).every((line) => /^[^*]*\*[^*/]*\.\w+$/.test(line));
  if (stdin.includes("*")) return picksLines ? stdin.replaceAll("*", unknown("found")) : undefined;
  return `${convert(stdin.trimEnd())}\n${outputOf(it)}\n`;
}

export const linesOf = (text: string | undefined): string[] => text?.split(/[\n\0]/).filter(Boolean) ?? [];
