import { projectFile } from "../config/project.ts";
import { countNotes, writePin } from "../config/trust.ts";
import { ensureDaemon } from "../daemon/transport/socket/client.ts";
import type { Host } from "../hosts/host.ts";
import type { Way } from "../hosts/own-entry.ts";
import type { SettingsScope } from "../hosts/paths.ts";
import { UsageError } from "../lib/errors.ts";
import { statOf } from "../lib/fs/files.ts";
import { writeUserFile } from "../lib/fs/user-file.ts";
import { openWorkspace } from "../runtime/workspace.ts";
import type { Workspace } from "../sdk/feature.ts";
import { requireDirectSupport, requireUsable } from "./claude-accepts.ts";
import { replaceHttpEntries } from "./follow.ts";
import { installMod } from "./mod.ts";
import { type Change, planRegistration, planRemoval, register, targetOf, unregister } from "./registration.ts";
import { installRuntime } from "./runtime.ts";
import { type SelfTest, selfTest } from "./self-test.ts";
import { starterConfig } from "./starter.ts";

/** All that `init` would change. */
export interface Setup {
  changes: Change[];
  /** The config for a repository that has none. */
  starter?: { file: string; text: string };
}

export async function planSetup(
  hosts: readonly Host[],
  scope: SettingsScope,
  way: Way,
  statusLine: boolean,
  workspace: Workspace,
): Promise<Setup> {
  const { project } = workspace;
  if (way !== "relay" && scope === "project") {
    throw new UsageError(
      `--${way} ${way === "direct" ? "is each person's own choice" : "writes this machine's paths"}, so it cannot go into a project's settings.`,
    );
  }
  if (way === "direct" && !hosts.some(({ name }) => name === "claude"))
    throw new UsageError("--direct works with Claude Code only.");
  if (way === "direct") await requireDirectSupport(workspace.env);
  const changes: Change[] = [];
  for (const host of hosts) {
    const own = way === "direct" && host.name !== "claude" ? "relay" : way;
    const change = await planRegistration({ ...targetOf(host, scope, workspace), way: own, statusLine }, workspace);
    // The unchanged file is checked too, so that an error in it is reported at the line where the user will find it.
    if (host.name === "claude")
      for (const text of [change.before, change.after]) requireUsable(change.target, text ?? "");
    changes.push(change);
  }
  const file = projectFile(project, "config.yaml");
  return {
    changes,
    starter: project.repo && !statOf(file) ? { file, text: starterConfig(project.root) } : undefined,
  };
}

/** The runtime comes first, then its test, and the settings last: a setup that is cut short leaves no broken entry. */
export async function applySetup(
  { changes, starter }: Setup,
  planned: Workspace,
): Promise<{ backups: string[]; tests: SelfTest[]; workspace: Workspace }> {
  const { dirs, env, project, policy, cwd } = planned;
  installRuntime(dirs, env);
  if (starter) {
    writeUserFile(starter.file, undefined, starter.text);
    const byInit = policy.pin ? policy.pin.byInit : { foundNotes: countNotes(project) > 0 };
    writePin(dirs, project, { ...policy.pin?.files, "config.yaml": starter.text }, byInit);
  }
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
    // The new config can need more than was planned.
    const backup = register(await planRegistration(test.target, workspace), dirs);
    if (backup) backups.push(backup);
  }
  await replaceHttpEntries(workspace);
  return { backups, tests, workspace };
}
