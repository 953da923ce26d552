import { lazy } from "../../lib/memo.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { ruleNamed } from "./judge.ts";
import { pathIndex, pathMatcher } from "./patterns.ts";
import { verdictFor } from "./policy.ts";
import { fitsContent, pathsOf, userRules } from "./user-rules.ts";

/** A file that some program has changed. */
export interface ChangedFile {
  /** Absolute. */
  path: string;
  /** The lines that the change added. Asked for only if a rule is about this file's content. */
  added(): Promise<string>;
}

export interface Breach {
  path: string;
  /** The id of the rule. */
  rule: string;
  /** A sentence. */
  reason: string;
}

/** The changes that break `protect`, or a `deny` rule on writes or on what is written. */
export async function breaches(workspace: Workspace, changes: readonly ChangedFile[]): Promise<Breach[]> {
  const { protect = [] } = workspace.config.guard ?? {};
  const isProtected = pathMatcher(verdictFor(ruleNamed("policy.protect"), workspace) ? protect : [], workspace);
  const rules = pathIndex(userRules(workspace.config).byOutcome, pathsOf, workspace);
  const found: Breach[] = [];
  for (const { path, added } of changes) {
    if (isProtected(path)) found.push({ path, rule: "policy.protect", reason: "It is protected by guard.protect." });
    const lines = lazy(async () => (await added()).split(/\r?\n/));
    for (const rule of new Set(rules.at(path))) {
      if (rule.content && !fitsContent(rule, await lines())) continue;
      const what = rule.content ? `adding "${rule.content.join('" or "')}" to it` : "changing it";
      found.push({ path, rule: rule.id, reason: rule.reason ?? `A rule in the Tenterhook config forbids ${what}.` });
    }
  }
  return found;
}
