import type { Command } from "commander";
import { managedConfigFile } from "../../config/managed.ts";
import { stopDaemons } from "../../daemon/transport/socket/client.ts";
import { hostNamed } from "../../hosts/index.ts";
import { targetsInForce } from "../../install/checks.ts";
import { planManagedRemoval, removeManaged } from "../../install/managed.ts";
import { removeMod } from "../../install/mod.ts";
import { readRecord, type Target } from "../../install/records.ts";
import { planRemoval, registeredTargets, unregister } from "../../install/registration.ts";
import { removeRuntime } from "../../install/runtime.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { auditAction } from "../audit-action.ts";
import { describe, yesOption } from "../command.ts";
import { type Agreement, agreeTo, printRemoval } from "../init-summary.ts";
import { print } from "../output.ts";
import { currentWorkspace } from "../workspace.ts";

interface Options extends Agreement {
  project?: boolean;
  managed?: boolean;
  host?: string;
}

async function uninstallManaged(workspace: Workspace, options: Options): Promise<void> {
  const changes = planManagedRemoval();
  if (!changes.length) return print("This machine has no managed install.");
  const summarise = (): void => {
    for (const { file, host } of changes) print(`${file}: ${host.title}'s managed hooks go`);
  };
  if (!(await agreeTo(changes, summarise, options))) return;
  removeManaged(changes, workspace);
  const reason = "Removed the managed hooks and their runtime.";
  print(`${reason} Until you delete ${managedConfigFile}, it holds for users with hooks of their own.`);
  await auditAction({ command: "uninstall", verdict: "uninstalled", reason });
}

async function uninstall(options: Options): Promise<void> {
  const { project, managed, host } = options;
  const workspace = await currentWorkspace({ quiet: true });
  if (managed) return uninstallManaged(workspace, options);
  const { dirs } = workspace;
  // An entry that a teammate committed is not this user's to remove, unless they say so.
  const chosen = (target: Target): boolean =>
    (!host || target.host === hostNamed(host).name) &&
    (project ? target.scope === "project" : target.scope === "user" || readRecord(dirs, target.file) !== undefined);
  const changes = targetsInForce(workspace)
    .filter(chosen)
    .map((target) => planRemoval(target, dirs));
  const files = changes.map((change) => ({ ...change, file: change.target.file }));
  if (!(await agreeTo(files, () => printRemoval(changes), options))) return;

  for (const change of changes) unregister(change, dirs);
  const removed = `Removed Tenterhook from ${changes.map(({ target }) => target.file).join(" and ")}.`;
  print(changes.length ? removed : "Tenterhook is not registered here.");
  if (changes.length) await auditAction({ command: "uninstall", verdict: "uninstalled", reason: removed });
  if (workspace.policy.managed) print(`The managed policy in ${managedConfigFile} stays in force.`);
  const left = registeredTargets(workspace).filter(({ scope, file }) => scope === "user" || readRecord(dirs, file));
  if (!left.some((target) => target.host === "claude")) removeMod(workspace.env);
  if (left.length) return print(`It is still registered in ${left.map(({ file }) => file).join(" and ")}.`);
  await stopDaemons(dirs);
  removeRuntime(dirs);
  print(`Your configs and notes stay, and so do the log and the timeline in ${dirs.state}.`);
}

export default (command: Command): Command =>
  describe(command, "Set up", "Undo what init did to the host's settings", "tenterhook uninstall")
    .option("--project", "only this project's settings")
    .option("--managed", "the install for every user; needs an administrator")
    .option("--host <name>", "only this host")
    .option("--diff", "show each changed line")
    .option("--dry-run", "show each changed line, and change nothing")
    .option(...yesOption)
    .action(uninstall);
