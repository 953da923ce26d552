import { isAbsolute, relative, resolve } from "node:path";
import ignore from "ignore";
import type { ToolFields } from "../contract/events.ts";
import { namesOfTool, parseRule } from "../contract/matcher.ts";
import { attempt } from "../lib/errors.ts";
import { residentCache } from "../lib/resident.ts";
import { type RuleView, ruleViewOf } from "./shell-rule.ts";

/** The folders that a rule's paths start from. */
export interface RuleFolders {
  cwd: string;
  projectDir: string;
  home: string;
}

/**
 * `maybe`: the host cannot tell. It then runs a hook, but applies no deny rule.
 * `wrapped`: the rule covers only what a wrapper such as `env` runs.
 */
export type Fit = "yes" | "no" | "maybe" | "wrapped";

const fit = (fits: boolean): Fit => (fits ? "yes" : "no");

/** `*` stands for any text. No regular expression, so that many stars cannot take long. */
export function wildcardMatches(pattern: string, text: string): boolean {
  const [first = "", ...rest] = pattern.split(/(?<!\\)\*/).map((piece) => piece.replaceAll("\\*", "*"));
  const last = rest.pop();
  if (last === undefined) return text === first;
  let at = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && at <= text.length - last.length;
}

function commandMatches(written: string, command: string): boolean {
  const pattern = written.trim().replace(/:\*$/, " *");
  return wildcardMatches(pattern, command) || (/^[^*]* \*$/.test(pattern) && command === pattern.slice(0, -2));
}

const views = residentCache<RuleView>("engine.rule-views", 1);

const viewOf = (line: string, home: string): RuleView =>
  views(
    line,
    home,
    () => attempt(() => ruleViewOf(line, home)) ?? { commands: [], wrapped: [], dynamic: true, opaque: true },
  );

function shellFit(pattern: string, line: string, home: string): Fit {
  const { commands, wrapped, dynamic, opaque } = viewOf(line, home);
  const matches = (command: string): boolean => commandMatches(pattern, command);
  if (commands.flat().some(matches)) return "yes";
  if (wrapped.some(matches)) return opaque || dynamic ? "yes" : "wrapped";
  return opaque || (dynamic && !/^[^\s*]+[ :]\*$/.test(pattern)) ? "maybe" : "no";
}

/** As in a `.gitignore`, without regard to case. `//` starts at the root, `~/` at home and `/` at the project. */
function pathMatches(pattern: string, path: string, { cwd, projectDir, home }: RuleFolders): boolean {
  const [, anchor = "", rest = ""] = pattern.match(/^(\/\/|~\/|\/|\.\/)?(.*?)\/?$/s) ?? [];
  const base = { "//": "/", "~/": home, "/": projectDir }[anchor] ?? cwd;
  const floats = !rest.includes("/") && (anchor === "" || anchor === "./");
  const within = relative(base, resolve(cwd, path)).replaceAll("\\", "/");
  const outside = within.startsWith("../") || isAbsolute(within);
  if (!rest || (outside && !floats)) return false;
  const line = `${floats ? "**/" : "/"}${rest.replace(/\/\*\*$/, "")}`;
  const name = within.replace(/^(\.\.\/)+/, "");
  return ignore.isPathValid(name) && ignore({ ignorecase: !outside }).add(line).ignores(name);
}

function toolMatches(named: string, tool: string): boolean {
  if (namesOfTool(tool).includes(named)) return true;
  const server = named.match(/^(mcp__(?:(?!__).)+)(__\*)?$/)?.[1];
  return server !== undefined && tool.startsWith(`${server}__`);
}

/** Whether a permission rule, as in `if`, covers a call. */
export function ruleFit(rule: string, { tool_name: name, tool_input: input }: ToolFields, places: RuleFolders): Fit {
  const { tool, pattern } = parseRule(rule);
  if (!toolMatches(tool, name)) return "no";
  if (pattern === undefined) return "yes";
  const { command, pattern: search, file_path: path = input.notebook_path } = input;
  if (name.startsWith("mcp__")) return "no";
  if (typeof command === "string") return shellFit(pattern, command, places.home);
  if (typeof path === "string") return fit(pathMatches(pattern, path, places));
  return fit(typeof search === "string" && wildcardMatches(pattern, search));
}

/** What the pattern of a rule in `permissions` is compared with, for tools whose patterns `if` never matches. */
function subjectOf({ tool_name: name, tool_input: input }: ToolFields): unknown {
  if (name === "WebFetch") return attempt(() => `domain:${new URL(String(input.url)).hostname}`);
  return { Agent: input.subagent_type, Skill: input.skill }[name];
}

/** In `permissions`, but not in `if`, a rule for Edit covers every tool that changes a file. */
function permissionCovers(rule: string, call: ToolFields, places: RuleFolders): boolean {
  const { tool, pattern = "*" } = parseRule(rule);
  const subject = subjectOf(call);
  if (typeof subject === "string") return toolMatches(tool, call.tool_name) && wildcardMatches(pattern, subject);
  const edits = ["Write", "NotebookEdit"].includes(call.tool_name) && tool === "Edit";
  return ["yes", "wrapped"].includes(ruleFit(rule, edits ? { ...call, tool_name: "Edit" } : call, places));
}

/** The first deny or ask rule that covers any part of the call. */
export const firstCovering = (rules: readonly string[], call: ToolFields, places: RuleFolders): string | undefined =>
  rules.find((rule) => permissionCovers(rule, call, places));

/** The wrappers that an allow rule looks through. */
const harmlessWrappers = /^((time|nohup|nice( -n \S+)?|timeout [\d.]+[smhd]?) )+/;

/** Allow rules must cover every command of a line. */
export function allCovered(rules: readonly string[], call: ToolFields, places: RuleFolders): boolean {
  const { command } = call.tool_input;
  if (call.tool_name !== "Bash" || typeof command !== "string") return firstCovering(rules, call, places) !== undefined;
  const patterns = rules.map(parseRule).flatMap(({ tool, pattern }) => (tool === "Bash" ? (pattern ?? "*") : []));
  const { commands, dynamic, opaque } = viewOf(command, places.home);
  const covered = ([text = ""]: string[]): boolean =>
    patterns.some(
      (pattern) => commandMatches(pattern, text) || commandMatches(pattern, text.replace(harmlessWrappers, "")),
    );
  return patterns.includes("*") || (!dynamic && !opaque && commands.length > 0 && commands.every(covered));
}
