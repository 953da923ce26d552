import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { findProject } from "../../config/project.ts";
import { lint } from "../../doctor/lint.ts";
import { sarif } from "../../doctor/sarif.ts";
import { installedVersion, targetsFor } from "../../doctor/targets.ts";
import { type HostName, hostNames } from "../../hosts/facts.ts";
import { isOwnHandler } from "../../hosts/own-entry.ts";
import { describe, jsonOption } from "../command.ts";
import { ignoreOption, printFindings } from "../findings.ts";
import { printJson } from "../output.ts";

interface Options {
  json?: boolean;
  sarif?: boolean;
  ignore?: string[];
  errorsOnly?: boolean;
  host?: HostName;
  hostVersion?: string;
  root?: string;
}

function versionArgument(text: string): string {
  if (!/^\d+\.\d+\.\d+$/.test(text)) throw new InvalidArgumentError("Write a version like 2.1.100.");
  return text;
}

export default (command: Command): Command =>
  describe(
    command,
    "Anyone's hooks",
    "Read hooks and their scripts for faults, and run nothing",
    "tenterhook lint",
    "tenterhook lint hooks/hooks.json --sarif",
  )
    .argument("[files...]", "settings or hook files, or a project's folder (default: all that a session here reads)")
    .option(...jsonOption)
    .addOption(new Option("--sarif", "print SARIF, for code scanning").conflicts("json"))
    .addOption(ignoreOption())
    .option("--errors-only", "leave out the warnings")
    .addOption(
      new Option("--host <name>", "the host that reads the files, where their paths do not tell").choices(hostNames),
    )
    .option("--host-version <version>", "the oldest Claude Code in use (default: the installed one)", versionArgument)
    .option("--root <folder>", "the project or plugin that the files belong to")
    .action((paths: string[], { json, ignore, errorsOnly, host, hostVersion, root, ...options }: Options) => {
      const { env } = process;
      const targets = targetsFor(paths, { cwd: resolve("."), env, host, root });
      const version = hostVersion ?? installedVersion(env);
      const all = lint(targets, { env, isOwn: isOwnHandler, ignore, version, copilot: host === "copilot" }).findings;
      const findings = all.filter(({ severity }) => !errorsOnly || severity === "error");
      if (json) printJson({ findings, files: targets.map(({ file }) => file) });
      else if (options.sarif) printJson(sarif(findings, findProject(".").root));
      else printFindings(findings, targets.length);
      if (findings.length) process.exitCode = 1;
    });
