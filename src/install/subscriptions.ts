import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { loadPolicy, type Policy, projectOnly } from "../config/policy.ts";
import { findProject } from "../config/project.ts";
import { trustedProjects } from "../config/trust.ts";
import { events } from "../contract/table.ts";
import { features } from "../features/index.ts";
import type { Subscription } from "../hosts/host.ts";
import type { Dirs } from "../lib/dirs.ts";
import { subscriptionsFor } from "../runtime/needs.ts";
import { parse } from "../runtime/workspace.ts";
import type { Workspace } from "../sdk/feature.ts";
import type { Target } from "./records.ts";

const policyAt = (root: string, dirs: Dirs): Promise<Policy> => loadPolicy(dirs, findProject(root), parse);

async function neededBy(policies: Policy[], dirs: Dirs): Promise<Subscription[]> {
  for (const policy of policies) await Promise.all(features.map((feature) => feature.prepare?.(policy, dirs)));
  return subscriptionsFor(features, policies, dirs);
}

/** All that this user needs: in their own settings for every trusted project, and in a project's for that project. */
export async function subscriptionsOf(
  { scope, root }: Target,
  { dirs }: Workspace,
  planned: Policy[] = [],
): Promise<Subscription[]> {
  const roots = scope === "user" ? [root, ...trustedProjects(dirs)] : [root];
  return neededBy([...(await Promise.all(roots.map((folder) => policyAt(folder, dirs)))), ...planned], dirs);
}

/**
 * What a project's committed settings hold. They follow its committed config and hooks alone, and leave out each event
 * whose hook takes over the host's own work: for someone without Tenterhook, nothing would do that work.
 */
export async function committedSubscriptions(
  { root }: Target,
  { dirs }: Workspace,
  planned: Policy[] = [],
): Promise<Subscription[]> {
  const withoutUsersHooks = { ...dirs, config: join(dirs.config, "nobody") };
  const needed = await neededBy([projectOnly(await policyAt(root, dirs)), ...planned], withoutUsersHooks);
  return needed.filter(({ event }) => !events[event].replacesHost);
}

/** What this user needs in a project beyond its committed settings. */
export async function personalSubscriptions(target: Target, workspace: Workspace): Promise<Subscription[]> {
  const committed = await committedSubscriptions(target, workspace);
  const all = await subscriptionsOf(target, workspace);
  return all.filter((one) => !one.dispensable && !committed.some((other) => isDeepStrictEqual(one, other)));
}
