import { isDeepStrictEqual } from "node:util";
import { isPersonal } from "../../config/layers.ts";
import { nameFits } from "../../lib/text/wildcards.ts";
import type { Workspace } from "../../sdk/feature.ts";
import type { UserRule } from "./config.ts";

const selects = ({ match, tool, path, content }: UserRule): boolean => Boolean(match || tool || path || content);

/** The built-in rules that enforce a list of the config. */
const lists: Record<string, "protect" | "secrets" | "noPush"> = {
  "policy.protect": "protect",
  "policy.secrets": "secrets",
  "policy.no-push": "noPush",
};

/**
 * Those of `rules` that have a say over a built-in rule. Where the team's config asks for that rule, by its id or by
 * filling its list, a personal layer can only set it to `deny`.
 */
export function withSayOver(id: string, rules: readonly UserRule[], { policy }: Workspace): readonly UserRule[] {
  if (!rules.length) return rules;
  const shared = policy.layers.flatMap((layer) => (isPersonal(layer) ? [] : (layer.config.guard ?? [])));
  const sharedRules = shared.flatMap((guard) => guard.rules ?? []);
  const list = lists[id];
  const isTeams =
    (list && shared.some((guard) => guard[list]?.length)) ||
    sharedRules.some((rule) => !selects(rule) && /^(deny|ask)$/.test(rule.verdict) && nameFits(rule.id, id));
  if (!isTeams) return rules;
  return rules.filter((rule) => rule.verdict === "deny" || sharedRules.some((each) => isDeepStrictEqual(each, rule)));
}
