import type { Command } from "commander";
import { pausedUntil } from "../../config/pause.ts";
import { projectFile } from "../../config/project.ts";
import { writePin } from "../../config/trust.ts";
import { ensureDaemon } from "../../daemon/client.ts";
import { hostNamed } from "../../hosts/index.ts";
import { probe } from "../../install/probe.ts";
import type { Target } from "../../install/records.ts";
import { planRegistration, register, targetOf } from "../../install/registration.ts";
import { installRuntime } from "../../install/runtime.ts";
import { starterConfig } from "../../install/starter.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { Failure } from "../../system/errors.ts";
import { statOf } from "../../system/files.ts";
import { writeUserFile } from "../../system/user-file.ts";
import { describe, yesOption } from "../command.ts";
import { printDiff } from "../diff.ts";
import { here } from "../here.ts";
import { confirm, paint, paintVerdict, print, printTable } from "../output.ts";

interface Options {
  project?: boolean;
  host: string;
  dryRun?: boolean;
  yes?: boolean;
}

async function showVerdicts(target: Target, workspace: Workspace): Promise<void> {
  if (pausedUntil(workspace.dirs)) return print("Tenterhook is paused. `tenterhook resume` switches it on.");
  await ensureDaemon(workspace.env);
  const results = await probe(target, workspace);
  print("\nSample events, sent through the registered command (nothing was run):");
  printTable(
    results.map(({ command, got, ms }) => ["", paintVerdict(got), command, paint("dim", `${ms.toFixed(0)} ms`)]),
  );
  if (results.some(({ expected, got }) => expected !== got))
    throw new Failure("Not every verdict is right. Run `tenterhook doctor`.");
}

async function init({ project: inProject, host, dryRun, yes }: Options): Promise<void> {
  let workspace = await here();
  const { dirs, env, project } = workspace;
  const target = targetOf(hostNamed(host), inProject ? "project" : "user", workspace);
  const configFile = projectFile(project, "config.yaml");
  const starter = project.repo && !statOf(configFile) ? starterConfig(project.root) : undefined;

  const { before, after } = await planRegistration(target, workspace);
  if (before !== after) printDiff(target.file, before, after);
  if (starter) printDiff(configFile, undefined, starter);
  if (dryRun) return print(before === after && !starter ? "Nothing would change." : "Nothing was changed.");
  // Running `init` is consent enough in a script. At a terminal, the person sees the changes first.
  if ((before !== after || starter) && !(await confirm("Make these changes?", yes || !process.stdin.isTTY)))
    throw new Failure("Nothing was changed.");

  installRuntime(dirs, env);
  if (starter) {
    writeUserFile(configFile, undefined, starter);
    writePin(dirs, project, { ...workspace.policy.pin?.files, "config.yaml": starter });
    workspace = await here({ quiet: true });
  }
  const backup = register(await planRegistration(target, workspace), dirs);
  print(`\nRegistered with ${hostNamed(host).title} in ${target.file}.`);
  if (backup) print(`The old settings are in ${backup}.`);
  if (workspace.policy.inert) print("This project's config is not trusted yet. Review it with `tenterhook trust`.");
  await showVerdicts(target, workspace);
}

export default (command: Command): Command =>
  describe(
    command,
    "Set up",
    "Register with the host, and write a config for this repository",
    "tenterhook init",
    "tenterhook init --project --dry-run",
  )
    .option("--project", "register in this project's settings, for the team to commit")
    .option("--host <name>", "the host to register with", "claude")
    .option("--dry-run", "show the changes and make none")
    .option(...yesOption)
    .action(init);
