import { join } from "node:path";
import type { Command } from "commander";
import { describeProblem } from "../../config/types.ts";
import { relayFile } from "../../daemon/transport/relay/relay.ts";
import { type Finding, type LintOptions, lint } from "../../doctor/lint.ts";
import { liveChecks } from "../../doctor/live.ts";
import type { HookFile, Target } from "../../doctor/model.ts";
import { applyRepairs, planRepairs } from "../../doctor/repair.ts";
import { projectAround, targetsFor } from "../../doctor/targets.ts";
import { claudeVersion } from "../../hosts/claude/version.ts";
import { isOwnHandler } from "../../hosts/own-entry.ts";
import { ownChecks, targetsInForce } from "../../install/checks.ts";
import { describePart, policyParts } from "../../install/policy-report.ts";
import { Failure, UsageError } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { plural } from "../../lib/text/text.ts";
import type { Check, Workspace } from "../../sdk/feature.ts";
import { describe, jsonOption, yesOption } from "../command.ts";
import { printDiff } from "../diff.ts";
import { ignoreOption, printFindings, shortPath } from "../findings.ts";
import { confirm, print, printChecks, printJson, printTable, progress } from "../output.ts";
import { currentWorkspace } from "../workspace.ts";

interface Options {
  fix?: boolean;
  run?: boolean;
  ignore?: string[];
  json?: boolean;
  yes?: boolean;
}

interface Fixed {
  fixed: string[];
  backups: string[];
}

async function fix(
  targets: Target[],
  options: LintOptions,
  { dirs }: Workspace,
  { json, yes }: Options,
): Promise<Fixed> {
  const plan = planRepairs(targets, options);
  const fixed = [...new Set([...plan.changes.map(({ file }) => file), ...plan.executables])];
  const say = json ? progress : print;
  if (!fixed.length) {
    say("There is nothing to fix mechanically.");
    return { fixed, backups: [] };
  }
  for (const { file, before, after } of plan.changes) {
    if (before.replaceAll("\r\n", "\n") === after) say(`${shortPath(file)}: CRLF line endings become LF`);
    else if (json) say(`${shortPath(file)}: to be changed`);
    else printDiff(shortPath(file), before, after);
  }
  for (const path of plan.executables) say(`${shortPath(path)}: becomes executable`);
  if (!(await confirm(`Change ${plural(fixed.length, "file")}?`, yes))) throw new Failure("Nothing was changed.");
  const backups = applyRepairs(plan, join(dirs.state, "backups"));
  say(`Fixed ${plural(fixed.length, "file")}.${backups.map((path) => `\nBackup: ${path}`).join("")}\n`);
  return { fixed, backups };
}

async function tryHooks(
  files: HookFile[],
  root: string,
  options: LintOptions,
  { yes }: Options,
): Promise<[Finding[], Check]> {
  const { describeHook, planTrial, runTrial } = await import("../../doctor/trial.ts");
  const trial = planTrial(root, options);
  for (const hook of trial.hooks) progress(describeHook(hook));
  const question = `Run ${plural(trial.hooks.length, "hook")} for real, on sample events?`;
  if (trial.hooks.length && !(await confirm(question, yes))) throw new Failure("Nothing was run.");
  const { findings, ran } = await runTrial(trial, files, root, options.env);
  const message = `Ran ${ran} of ${plural(trial.hooks.length, "hook")} on sample events, with ${plural(findings.length, "finding")}.`;
  return [findings, { name: "run", status: "ok", message }];
}

/** For someone who only lints their own hooks, it is no error that Tenterhook is not registered. */
async function tenterhookChecks(workspace: Workspace, hasOwnHooks: boolean): Promise<Check[]> {
  const { dirs, project } = workspace;
  const inUse =
    targetsInForce(workspace).length || statOf(relayFile(dirs)) || statOf(join(project.root, ".tenterhook"));
  if (inUse || !hasOwnHooks) return ownChecks(workspace);
  return [
    {
      name: "tenterhook",
      status: "ok",
      message: "Tenterhook's own hooks are not registered. `tenterhook init` adds them.",
    },
  ];
}

function printPolicy({ policy }: Workspace): void {
  if (!policy.layers.length) return;
  print("The policy in force, beyond the defaults:");
  printTable(policyParts(policy).map((part) => ["", part.layer, part.key, describePart(part)]));
  printTable([
    ...new Map(policy.layers.toReversed().map(({ name, file }) => [file, ["", `${name}:`, shortPath(file)]])).values(),
  ]);
  print();
}

async function doctor(paths: string[], flags: Options): Promise<void> {
  if (flags.fix && flags.json && !flags.yes)
    throw new UsageError("--json shows no diff to agree to. Drop it, or pass --yes.");
  const workspace = await currentWorkspace({ quiet: true });
  const { cwd, env } = workspace;
  const root = projectAround(cwd);
  const targets = targetsFor(paths, { cwd, env });
  const options = { env, isOwn: isOwnHandler, ignore: flags.ignore, version: await claudeVersion(env) };
  const fixed = flags.fix ? await fix(targets, options, workspace, flags) : {};
  const { files, findings: read } = lint(targets, options);
  const [seen, trial] = flags.run ? await tryHooks(files, root, options, flags) : [[], []];
  const hasHooks = files.some(({ hooks }) => hooks.length);
  const ours = await tenterhookChecks(workspace, hasHooks || paths.length > 0);
  const checks = [await liveChecks(files, root, env), ours, trial].flat();
  const findings = [...read, ...seen];
  if (findings.length || checks.some(({ status }) => status === "error")) process.exitCode = 1;
  if (flags.json) {
    const broken = checks.filter(({ status }) => status !== "ok");
    const failed = broken.map(({ name, status, message, fix = "" }) => {
      const place = workspace.policy.problems.find((problem) => describeProblem(problem) === message);
      return { rule: name, severity: status, file: place?.file ?? null, line: place?.line ?? null, message, fix };
    });
    return printJson({ findings: [...findings, ...failed], checks, policy: policyParts(workspace.policy), ...fixed });
  }
  printChecks(checks);
  print();
  printPolicy(workspace);
  printFindings(findings, files.length);
  if (!flags.run && hasHooks) print("`tenterhook doctor --run` also tries the hooks on sample events.");
}

export default (command: Command): Command =>
  describe(
    command,
    "Everyday",
    "Lint the hooks, check the installation, and say how to fix each problem",
    "tenterhook doctor",
    "tenterhook doctor --fix",
  )
    .argument("[files...]", "lint and fix only these hook files")
    .option("--fix", "make the mechanical fixes, after showing them and taking a backup")
    .option("--run", "also run the hooks on harmless sample events")
    .addOption(ignoreOption())
    .option(...jsonOption)
    .option(...yesOption)
    .action(doctor);
