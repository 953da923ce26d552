// The rules of the user's config. A config may hold thousands, so they are indexed by command, path and tool.

import { lazy } from "../../lib/memo.ts";
import { resident } from "../../lib/resident.ts";
import { textIndex } from "../../lib/text/text-index.ts";
import { nameFits, wildcard } from "../../lib/text/wildcards.ts";
import type { Call } from "../../sdk/call.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { matches, patternIndex } from "../../shell/match.ts";
import type { Analysis, SimpleCommand } from "../../shell/types.ts";
import { linesAddedBy } from "./added-lines.ts";
import type { UserRule } from "./config.ts";
import { pathIndex } from "./patterns.ts";
import type { Target } from "./places.ts";

/** One call, as the rules see it. */
export interface Subject {
  call: Call;
  analysis: Analysis;
  targets: Target[];
  workspace: Workspace;
}

function indexRules(rules: readonly UserRule[]) {
  const onFiles = rules.filter(({ path, content }) => path || content);
  const others = rules.filter(({ path, content }) => !path && !content);
  const onTools = others.filter(({ match, tool }) => tool && !match);
  return {
    order: new Map(rules.map((rule, place) => [rule, place])),
    /** Those that only set the verdict of built-in rules. */
    settings: others.filter(({ match, tool }) => !match && !tool),
    onFiles,
    byOutcome: onFiles.filter(isJudgedByOutcome),
    forCommand: patternIndex(others, ({ match = [] }) => match),
    forTool: textIndex(onTools, ({ tool = [] }) => (/[,|[(]/.test(tool.join()) ? [] : tool.join().split(/[*?]/))),
  };
}

/** A refusal of writes, or of what is written, holds whichever program wrote. */
const isJudgedByOutcome = ({ verdict, access, content, match, tool }: UserRule): boolean =>
  verdict === "deny" && Boolean(access === "write" || content) && !match && !tool;

const indexes = resident("guard.user-rules", () => new WeakMap<object, ReturnType<typeof indexRules>>());
const noRules: UserRule[] = [];

export function userRules(config: Workspace["config"]): ReturnType<typeof indexRules> {
  const rules = config.guard?.rules ?? noRules;
  const index = indexes().get(rules) ?? indexRules(rules);
  indexes().set(rules, index);
  return index;
}

/** A rule with `content` and no `path` is about every file of the project. */
export const pathsOf = ({ path }: UserRule): string[] => path ?? ["**"];

/** Whether one of these lines holds text that the rule names. */
export const fitsContent = ({ content = [] }: UserRule, lines: readonly string[]): boolean =>
  content.some((text) => lines.some(wildcard(`*${text.replaceAll("|", "*|*")}*`)));

const fitsTool = ({ tool }: UserRule, call: Call): boolean =>
  !tool || tool.some((names) => names.split("|").some((name) => nameFits(name.toLowerCase(), call.tool.toLowerCase())));

export const fitsCommand = ({ match }: UserRule, command: SimpleCommand): boolean =>
  !match || match.some((pattern) => matches(pattern, command));

export interface Fit {
  rule: UserRule;
  /** The files or the commands by which the call fits. None for a rule on a tool. */
  paths: string[];
  commands: SimpleCommand[];
}

/** The user's own rules that a call fits in all that they name, in the config's order. */
export function rulesFitting({ call, analysis, targets, workspace }: Subject): Fit[] {
  if (!workspace.config.guard?.rules) return [];
  const { order, onFiles, forCommand, forTool } = userRules(workspace.config);
  const fits = new Map<UserRule, Fit>();
  const fit = (rule: UserRule): Fit => {
    const found = fits.get(rule) ?? { rule, paths: [], commands: [] };
    if (fitsTool(rule, call)) fits.set(rule, found);
    return found;
  };
  for (const rule of forTool(call.tool)) fit(rule);
  for (const command of analysis.commands) for (const rule of forCommand(command)) fit(rule).commands.push(command);
  for (const target of onFiles.length ? targets : []) {
    const { kind, command } = target.effect;
    const added = lazy(() => linesAddedBy(call, analysis, target));
    for (const [rule, path] of pathIndex(onFiles, pathsOf, workspace).reachedBy(target)) {
      if (rule.access && (rule.access === "read") !== (kind === "read")) continue;
      if (fitsCommand(rule, command) && (!rule.content || fitsContent(rule, added()))) fit(rule).paths.push(path);
    }
  }
  return [...fits.values()].sort((a, b) => (order.get(a.rule) ?? 0) - (order.get(b.rule) ?? 0));
}
