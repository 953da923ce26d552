import { delimiter, dirname } from "node:path";
import { type Command, Option } from "commander";
import { pausedUntil } from "../../config/pause.ts";
import { projectFile } from "../../config/project.ts";
import { claude } from "../../hosts/claude/index.ts";
import { allFacts } from "../../hosts/facts.ts";
import type { Host } from "../../hosts/host.ts";
import { hostNamed, hosts } from "../../hosts/index.ts";
import { type CarryOver, doubledHooks } from "../../install/carry-over/index.ts";
import { installManaged, planManaged } from "../../install/managed.ts";
import { isWrong, type Probe } from "../../install/probe.ts";
import { settingsText, targetOf } from "../../install/registration.ts";
import type { SelfTest } from "../../install/self-test.ts";
import { applySetup, findCarryOver, planConfig, planEntries } from "../../install/setup.ts";
import { statusLineIn } from "../../install/statusline.ts";
import { Failure } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { isWindows } from "../../lib/paths.ts";
import { findProgram } from "../../lib/process/programs.ts";
import { launcherFile } from "../../lib/self.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { describe, yesOption } from "../command.ts";
import { type Agreement, agreeTo, describeCarried, printDoubled, printSummary } from "../init-summary.ts";
import { confirm, paint, paintVerdict, print, printTable } from "../output.ts";
import { currentWorkspace } from "../workspace.ts";

interface Options extends Agreement {
  project?: boolean;
  host?: string[];
  node?: boolean;
  statusline?: boolean;
  managed?: boolean;
  carryOver?: boolean;
}

/** Claude Code, and each other installed host that the person selects. `--yes` selects all that were tested. */
async function chooseHosts({ host: named, yes }: Options, { env }: Workspace): Promise<Host[]> {
  if (named) return [...new Set(named.map(hostNamed))];
  const chosen = [claude];
  for (const host of hosts.filter((other) => other !== claude && findProgram(other.program, env))) {
    const question = `${host.title} is installed too${host.untested ? " (untested)" : ""}.`;
    const offered = yes
      ? !host.untested
      : process.stdin.isTTY && (await confirm(`${question} Register with it?`, false));
    if (offered) chosen.push(host);
    else print(`${question} To register with it: tenterhook init --host ${host.name}`);
  }
  return chosen;
}

const statusLineOffer =
  "Claude Code's status line can show gates, held calls and waiting sessions, beside any line of your own.";

const lacksStatusLine = (workspace: Workspace): boolean =>
  statusLineIn(settingsText(targetOf(claude, "user", workspace))) !== "ours";

/** A config that is there may be the team's, so it is added to only on request. */
async function offerCarryOver({ carryOver, yes }: Options, workspace: Workspace): Promise<CarryOver | undefined> {
  const found = carryOver === false ? undefined : await findCarryOver(workspace);
  if (!found?.carried.length || carryOver) return found;
  if (process.stdin.isTTY && !yes) {
    print(`This project has rules and checks of its own:\n${describeCarried(found).join("\n").replace(/^/gm, "  ")}`);
    return (await confirm("Carry them over into Tenterhook's config?", false)) ? found : undefined;
  }
  if (!statOf(projectFile(workspace.project, "config.yaml"))) return found;
  print("This project has rules or checks that its config lacks. To add them: tenterhook init --carry-over");
  return undefined;
}

function printProbes(probes: Probe[]): void {
  print("Sample events, sent through the registered hook (nothing was run):");
  printTable(
    probes.map(({ command, got, ms }) => ["", paintVerdict(got), command, paint("dim", `${ms.toFixed(0)} ms`)]),
  );
}

/** Returns whether every verdict was right. */
function showVerdicts({ target, probes, fault, works }: SelfTest, workspace: Workspace): boolean {
  const host = hostNamed(target.host);
  if (!works) {
    print(paint("red", `\nNot registered with ${host.title}, because the hook does not work here: ${fault}.`));
    return false;
  }
  if (fault) print(paint("yellow", `\nThe fast route does not work here: ${fault}. Each event starts Node instead.`));
  print(`\nRegistered with ${host.title} in ${target.file}.`);
  const approval = host.approval?.(target.scope);
  if (approval) print(paint("yellow", approval));
  if (pausedUntil(workspace.dirs)) return true;
  printProbes(probes);
  return !probes.some(isWrong);
}

/** npx puts the command on the PATH for its one run only. */
const isOnPathAfterwards = ({ env }: Workspace): boolean =>
  (env.PATH ?? "")
    .split(delimiter)
    .some((PATH) => !PATH.includes("_npx") && findProgram("tenterhook", { ...env, PATH }));

function nextStep({ config: { gates = [], timeline } }: Workspace): string {
  const undo = timeline === false ? "" : "`tenterhook undo` takes back what an agent does to your files.\n";
  const what = gates.length > 1 ? `${gates.length} gates pass` : `\`${gates[0]?.run}\` passes`;
  return gates.length
    ? `${undo}An agent that changes files here cannot finish until ${what}.\nTry that with \`tenterhook check\`, then commit .tenterhook/.`
    : `${undo}No test command was found, so no gate is set.\nAdd one in .tenterhook/config.yaml, then run \`tenterhook trust\`.`;
}

async function initManaged(options: Options, workspace: Workspace): Promise<void> {
  const { config, changes } = await planManaged(workspace);
  const summarise = (): void => {
    print(`${config.file}: the policy for every user of this machine`);
    for (const { file, host } of changes) print(`${file}: ${host.title}'s managed hooks`);
  };
  if (!(await agreeTo([config, ...changes], summarise, options))) return;
  const probes = await installManaged(workspace);
  print(`\nRegistered for every user of ${changes.map(({ host }) => host.title).join(", ")}. They need no \`init\`.`);
  for (const { title, managedHookFile, managedLimit } of allFacts) {
    const limit = managedHookFile ? managedLimit : "It has no managed hooks, so each user must run `init` for it.";
    if (limit) print(paint("yellow", `${title}: ${limit}`));
  }
  printProbes(probes);
}

async function init(options: Options): Promise<void> {
  const planned = await currentWorkspace();
  if (options.managed) return initManaged(options, planned);
  const needsNode = options.node || isWindows;
  const way = needsNode ? "node" : "relay";
  const chosen = await chooseHosts(options, planned);
  // The status line changes what the person sees all day, so `--yes` does not enable it.
  const offersLine = chosen.includes(claude) && !options.project && !options.statusline && lacksStatusLine(planned);
  const asks = process.stdin.isTTY && !options.yes;
  const statusLine = offersLine
    ? asks && (await confirm(`${statusLineOffer} Add it?`, false))
    : chosen.includes(claude) && Boolean(options.statusline);
  const config = planConfig(planned, await offerCarryOver(options, planned));
  const scope = options.project ? "project" : "user";
  const changes = await planEntries(chosen, { scope, way, statusLine }, config, planned);
  const setup = { changes, config };
  const files = [...changes.map((change) => ({ ...change, file: change.target.file })), ...(config ? [config] : [])];
  if (!(await agreeTo(files, () => printSummary(setup, planned), options))) return;

  const { backups, tests, workspace } = await applySetup(setup, planned);
  for (const backup of backups) print(`The old settings are in ${backup}.`);
  if (workspace.policy.inert) print("This project's config is not trusted yet. Review it with `tenterhook trust`.");
  if (pausedUntil(workspace.dirs)) print("Tenterhook is paused. `tenterhook resume` switches it on.");
  const right = tests.map((test) => showVerdicts(test, workspace));
  if (right.includes(false)) throw new Failure("Not every verdict is right. Run `tenterhook doctor`.");
  printDoubled(doubledHooks(workspace.config.gates, workspace), setup.config?.carried?.carried);
  if (offersLine && !asks) print(paint("dim", `${statusLineOffer} To add it: tenterhook init --statusline`));
  if (setup.config && !workspace.policy.inert) print(`\n${nextStep(workspace)}`);
  if (!isOnPathAfterwards(workspace))
    print(`\nTo have the \`tenterhook\` command, add ${dirname(launcherFile(workspace.dirs))} to your PATH.`);
}

export default (command: Command): Command =>
  describe(
    command,
    "Everyday",
    "Register with your coding agents, and write a config for this repository",
    "tenterhook init",
    "tenterhook init --project --host codex --dry-run",
  )
    .option("--project", "register in this project's settings, for the team to commit")
    .option(
      "--host <name>",
      `one of ${hosts.map(({ name }) => name).join(", ")}; may be repeated`,
      (names, earlier: string[] = []) => [...earlier, ...names.split(",")],
    )
    .addOption(new Option("--direct", "the default: a call in Claude Code starts no process").hideHelp())
    .option("--node", "start Node for each event instead of a shell (the default on Windows)")
    .option("--statusline", "add the status line to Claude Code, beside any of your own")
    .addOption(
      new Option(
        "--managed",
        "install for every user of this machine, with a policy that they cannot loosen",
      ).conflicts(["project", "host", "node", "statusline"]),
    )
    .option("--carry-over", "add permissions.deny, git hooks and Stop hooks to a config that is there")
    .option("--no-carry-over", "leave them out of a new config")
    .option("--diff", "show each changed line")
    .option("--dry-run", "show each changed line, and change nothing")
    .option(...yesOption)
    .action(init);
