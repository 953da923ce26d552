import { nameFits } from "../../lib/text/wildcards.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { optionsOf } from "../../shell/grammar.ts";
import { matches } from "../../shell/match.ts";
import type { SimpleCommand } from "../../shell/types.ts";
import type { UserRule } from "./config.ts";
import { type Hit, hit } from "./hit.ts";
import type { Losses } from "./losses.ts";
import { pathMatcher, reached } from "./patterns.ts";
import { shown } from "./places.ts";
import { branchAt, pushedTo } from "./pushes.ts";
import type { Rule } from "./rule.ts";
import { withSayOver } from "./team-rules.ts";
import { fitsCommand, type Subject, userRules } from "./user-rules.ts";

/** What breaks the user's `protect` and `noPush`. */
export function policyHits({ analysis, targets, workspace }: Subject, { atStake }: Losses): Hit[] {
  const { protect = [], noPush = [] } = workspace.config.guard ?? {};
  const hits: Hit[] = [];
  if (protect.length) {
    const changed = [
      ...targets
        .filter(({ effect }) => effect.kind !== "read")
        .map((target) => ({ effect: target.effect, path: reached(protect, target, workspace) })),
      ...atStake.map(({ effect, paths }) => ({ effect, path: paths.find(pathMatcher(protect, workspace)) })),
    ];
    for (const { effect, path } of changed)
      if (path) hits.push(hit("policy.protect", effect, shown(path, workspace), [path]));
  }
  for (const command of noPush.length ? analysis.commands.filter((each) => matches("git push", each)) : []) {
    const pushed = pushedTo(command, branchAt(command, analysis.commands));
    const remote = optionsOf(command).operands[1] ?? "origin";
    const branch = noPush.find((written) => {
      const ref = written.replace(/^refs\/(heads|remotes)\//, "");
      const barred = ref.startsWith(`${remote}/`) ? [ref, ref.slice(remote.length + 1)] : [ref];
      return barred.some((each) => pushed.some((name) => nameFits(each, name) || nameFits(name, each)));
    });
    if (branch) hits.push({ rule: "policy.no-push", command, particulars: branch });
  }
  return hits;
}

/** A built-in rule's verdict under the user's settings by id, of which the strictest wins. Undefined if it is off. */
export function verdictFor({ id, verdict }: Rule, workspace: Workspace): Rule["verdict"] | undefined {
  const set = withSayOver(id, userRules(workspace.config).settings, workspace)
    .filter((rule) => nameFits(rule.id, id))
    .map((rule) => rule.verdict);
  return set.length ? (["deny", "ask"] as const).find((level) => set.includes(level)) : verdict;
}

/** An `allow` rule lifts a question. Of the denials it lifts only that of a built-in secret whose path it names. */
export function isWaived(
  found: Hit,
  verdict: Rule["verdict"],
  allows: readonly UserRule[],
  workspace: Workspace,
): boolean {
  return withSayOver(found.rule, allows, workspace).some((rule) => {
    const named = rule.path && found.paths?.length && found.paths.every(pathMatcher(rule.path, workspace));
    const liftable =
      verdict === "ask" ? !/^(self|guard)\./.test(found.rule) : named && found.rule.startsWith("secrets.");
    return liftable && fitsCommand(rule, found.command) && (!rule.path || named);
  });
}

/** Whether `allow` rules speak for all of a call, so that the host's own prompt may be skipped. */
export function isAllowedWhole({ call, analysis, targets, workspace }: Subject, allows: readonly UserRule[]): boolean {
  if (call.kind !== "shell")
    return allows.some(({ path }) => !path || targets.every((target) => pathMatcher(path, workspace)(target.path)));
  const typed = analysis.commands.filter(({ script }) => !script);
  const redirects = analysis.effects.some(({ command }) => !analysis.commands.includes(command));
  const covered = (command: SimpleCommand): boolean =>
    !Object.keys(command.vars).length && allows.some((rule) => rule.match && !rule.path && fitsCommand(rule, command));
  return (
    typed.length > 0 &&
    !redirects &&
    !/^[ \t]*\w+=/m.test(call.command.replace(/[;&|(]/g, "\n")) &&
    typed.every(covered)
  );
}
