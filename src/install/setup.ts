import { plannedPolicy } from "../config/policy.ts";
import { projectFile } from "../config/project.ts";
import { changedSince, countNotes, policyFilesOf, readPolicyFile, writePin } from "../config/trust.ts";
import { ensureDaemon } from "../daemon/transport/socket/client.ts";
import type { Host } from "../hosts/host.ts";
import type { Way } from "../hosts/own-entry.ts";
import type { SettingsScope } from "../hosts/paths.ts";
import { attempt } from "../lib/errors.ts";
import { statOf } from "../lib/fs/files.ts";
import { readUserFile, writeUserFile } from "../lib/fs/user-file.ts";
import { openWorkspace, parse } from "../runtime/workspace.ts";
import type { Workspace } from "../sdk/feature.ts";
import { type CarryOver, carryOver } from "./carry-over/index.ts";
import { requireUsable } from "./claude-accepts.ts";
import { replaceHttpEntries } from "./follow.ts";
import { keepNode } from "./lasting-node.ts";
import { installMod } from "./mod.ts";
import { restrictToOwner } from "./owner-only.ts";
import {
  type Change,
  planRegistration,
  planRemoval,
  refreshLocalEntries,
  register,
  targetOf,
  unregister,
} from "./registration.ts";
import { copyRuntime, installRuntime } from "./runtime.ts";
import { type SelfTest, selfTest } from "./self-test.ts";
import { starterConfig, withoutUsedExamples } from "./starter.ts";

/** All that `init` would change. */
export interface Setup {
  changes: Change[];
  config?: ConfigChange;
}

/** The project's config: a new one, or additions to the one that is there. */
export interface ConfigChange {
  file: string;
  before?: string;
  after: string;
  carried?: CarryOver;
}

/** What the project has that its config lacks. Undefined outside a repository. */
export async function findCarryOver(workspace: Workspace): Promise<CarryOver | undefined> {
  const { project } = workspace;
  if (!project.repo) return undefined;
  const text = attempt(() => readPolicyFile(projectFile(project, "config.yaml")));
  return carryOver(text ?? starterConfig(project.root), workspace);
}

export function planConfig({ project }: Workspace, carried: CarryOver | undefined): ConfigChange | undefined {
  const file = projectFile(project, "config.yaml");
  if (!statOf(file))
    return project.repo && { file, after: withoutUsedExamples(carried?.text ?? starterConfig(project.root)), carried };
  return carried?.carried.length ? { file, before: readUserFile(file), after: carried.text, carried } : undefined;
}

export async function planEntries(
  hosts: readonly Host[],
  { scope, way, statusLine }: { scope: SettingsScope; way: Way; statusLine: boolean },
  config: ConfigChange | undefined,
  workspace: Workspace,
): Promise<Change[]> {
  const planned = config ? [await plannedPolicy(config.file, config.after, parse)] : [];
  const changes: Change[] = [];
  for (const host of hosts) {
    const change = await planRegistration({ ...targetOf(host, scope, workspace), way, statusLine }, workspace, planned);
    // The unchanged file is checked too, so that an error in it is reported at the line where the user will find it.
    if (host.name === "claude")
      for (const text of [change.before, change.after]) requireUsable(change.target, text ?? "");
    changes.push(change);
  }
  return changes;
}

/** `init` trusts what it writes. Additions to a config that waited for `trust` wait with it. */
function writeConfig({ file, before, after }: ConfigChange, { dirs, project, policy: { pin } }: Workspace): void {
  const wasTrusted = before === undefined || !changedSince(pin, policyFilesOf(project)).includes("config.yaml");
  writeUserFile(file, before, after);
  const byInit = pin ? pin.byInit : { foundNotes: countNotes(project) > 0 };
  if (wasTrusted) writePin(dirs, project, { ...pin?.files, "config.yaml": after }, byInit);
}

/** The runtime comes first, then its test, and the settings last: a setup that is cut short leaves no broken entry. */
export async function applySetup(
  { changes, config }: Setup,
  planned: Workspace,
): Promise<{ backups: string[]; tests: SelfTest[]; workspace: Workspace }> {
  const { dirs, env, cwd } = planned;
  copyRuntime(dirs);
  await Promise.all([restrictToOwner(dirs), keepNode(dirs)]);
  installRuntime(dirs, env);
  if (config) writeConfig(config, planned);
  const workspace = await openWorkspace(cwd, env);
  await ensureDaemon(env);

  const backups: string[] = [];
  const tests: SelfTest[] = [];
  for (const { target } of changes) {
    const test = await selfTest(target, workspace);
    tests.push(test);
    if (!test.works) {
      // The user's entries from an earlier `init` would fail in the same way. A project's are the team's.
      if (target.scope === "user") unregister(planRemoval(target, dirs), dirs);
      continue;
    }
    if (target.host === "claude") installMod(env);
    // The test may have chosen another way, and the new config is now merged with the user's.
    const backup = register(await planRegistration(test.target, workspace), dirs);
    if (backup) backups.push(backup);
  }
  await refreshLocalEntries(workspace);
  await replaceHttpEntries(workspace);
  return { backups, tests, workspace };
}
