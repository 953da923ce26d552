import type { Word as ShellWord, WordPart } from "unbash";
import { eventHole, folderHole, gitRootHole, hole } from "./holes.ts";

/** The text of a variable, where the script makes that certain. */
export type Lookup = (name: string) => string | undefined;

const longestValue = 4096;

export function nameOf(part: WordPart): string | undefined {
  if (part.type === "SimpleExpansion") return part.text.slice(1);
  return part.type === "ParameterExpansion" ? part.parameter : undefined;
}

function substituted(text: string, hasEvent: boolean): string {
  if (hasEvent && /^(\$\(|`)\s*(cat(\s+(-|\/dev\/stdin))?|<\s*\/dev\/stdin)\s*([)`]|2>|\|\|)/.test(text))
    return eventHole;
  if (/^(\$\(|`)\s*git rev-parse --show-toplevel/.test(text)) return gitRootHole;
  const namesOwnFolder = text.match(/dirname/g)?.length === 1 && /\$\{?(0|BASH_SOURCE)/.test(text);
  return namesOwnFolder && !text.includes("..") ? folderHole : hole();
}

/** `hasEvent`: the hook's input is on stdin here. */
export function textOf(parts: readonly WordPart[], lookup: Lookup, hasEvent: boolean): string {
  const one = (part: WordPart): string => {
    if (part.type === "DoubleQuoted" || part.type === "LocaleString") return textOf(part.parts, lookup, hasEvent);
    if (part.type === "CommandExpansion") return substituted(part.text, hasEvent);
    if (part.type === "BraceExpansion" || part.type === "Glob") return part.text;
    if ("value" in part) return part.value;
    const name = nameOf(part);
    const changed =
      part.type === "ParameterExpansion" && (part.prefix || (part.operation?.type ?? "Default") !== "Default");
    if (!name || changed) return hole();
    const value = lookup(name);
    return value !== undefined && value.length <= longestValue ? value : hole(name);
  };
  return parts.map(one).join("");
}

export function wordText(word: ShellWord, lookup: Lookup, hasEvent: boolean): string {
  const text = word.parts ? textOf(word.parts, lookup, hasEvent) : word.value;
  return /^~(\/|$)/.test(word.text) ? hole("HOME") + text.slice(1) : text;
}

/** How often each variable is given a value. */
export function assignmentCounts(text: string): Map<string, number> {
  const counts = new Map<string, number>();
  const sets =
    /(?<![\w$-])(\w+)(?:\[[^\]\n]{0,80}\])?\+?=|\$\{(\w+):?=|\b(?:for|select|read|mapfile|readarray|getopts|local|declare|printf -v) ([^;&|<\n]{1,200})/g;
  for (const [, plain, defaulted, list] of text.matchAll(sets)) {
    const names = list?.split(" in ")[0]?.match(/(?<![\w$-]|\$\{)\w+/g) ?? [plain ?? defaulted ?? ""];
    for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return counts;
}
