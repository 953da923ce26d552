import type { Node } from "jsonc-parser";
import type { HostName } from "../hosts/facts.ts";
import type { Env } from "../lib/dirs.ts";
import { endOf } from "../lib/text/json-edit.ts";
import type { Span } from "./code/facts.ts";
import type { Group, Hook, HookFile, Source, Text, TextPosition } from "./model.ts";

/** `error`: it cannot work as meant. */
export type Severity = "error" | "warning";

export interface Edit extends Span {
  text: string;
}

/** A mechanical fix. Its edits are made together or not at all. */
export type Repair = { in: Text; edits: Edit[] } | { makeExecutable: string };

export interface Report {
  /** By default, the command, the matcher or the top of the file. */
  at?: TextPosition | Node;
  /** What will really happen. */
  message: string;
  fix: string;
  /** For a lesser case of an `error` rule. */
  severity?: Severity;
  repair?: Repair;
}

export interface Context {
  env: Env;
  /** Every file of this run. */
  files: HookFile[];
  /** Of the Claude Code that will read them, where it is known. */
  version?: string;
  /** Copilot CLI is used here, and reads Claude Code's project settings. */
  copilot: boolean;
}

export interface Example {
  /** The content of the hook file, or its very text. */
  settings: object | string;
  /** Where it is saved, if not in `.claude/settings.json`. */
  path?: string;
  /** Other files of the project. They are executable unless `plain` is set. */
  files?: Record<string, string>;
  plain?: true;
  encoding?: "utf16le";
  /** The version of Claude Code. */
  version?: string;
}

export interface Rule {
  id: string;
  severity: Severity;
  summary: string;
  /** Whose files it applies to. Claude Code's by default. */
  hosts?: readonly HostName[];
  faulty: Example;
  fixed: Example;
  file?(file: HookFile, context: Context): Iterable<Report>;
  group?(group: Group, context: Context): Iterable<Report>;
  hook?(hook: Hook, context: Context): Iterable<Report>;
}

export const defineRule = (rule: Rule): Rule => rule;

export const rewrite = (file: Text, node: Node, text: string): Repair => ({
  in: file,
  edits: [{ at: node.offset, end: endOf(node), text }],
});

/** Insertions into a handler's command, each at an offset of `source`. */
export function insert(source: Source, ...insertions: [at: number, text: string][]): Repair | undefined {
  const edits = insertions.map(([at, text]) => {
    const { offset } = source.place(at);
    return { at: offset, end: offset, text: JSON.stringify(text).slice(1, -1) };
  });
  return source.editable ? { in: source.place(0).in, edits } : undefined;
}
