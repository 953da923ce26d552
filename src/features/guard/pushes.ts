import { attempt } from "../../lib/errors.ts";
import { readText } from "../../lib/fs/files.ts";
import { branchOf, findRepo } from "../../lib/git/repo.ts";
import { optionsOf } from "../../shell/grammar.ts";
import { has } from "../../shell/options.ts";
import { gitFolder, gitSettings } from "../../shell/programs/git.ts";
import type { SimpleCommand } from "../../shell/types.ts";
import { isKnown } from "../../shell/unknown.ts";
import { real } from "./places.ts";

/** The branch that a command's repository is on, and the one that it tracks. */
export function branchesOf(command: SimpleCommand): { current?: string; upstream?: string } {
  const repo = command.elsewhere ? undefined : findRepo(real(gitFolder(command)));
  const current = repo && branchOf(repo);
  const config = (repo && attempt(() => readText(`${repo.commonDir}/config`))) ?? "";
  const section = config.split(/^\s*\[/m).find((text) => text.startsWith(`branch "${current}"]`));
  return { current, upstream: section?.match(/merge\s*=\s*refs\/heads\/(\S+)/)?.[1] };
}

/** The remote branches that a `git push` would change, as globs. `current` is the branch that it will be on. */
export function pushedTo(command: SimpleCommand, current: string | undefined): string[] {
  const options = optionsOf(command);
  if (has(options, "--all --mirror --branches")) return ["*"];
  const refspecs = options.operands.slice(has(options, "--repo") ? 1 : 2);
  if (!refspecs.length) return has(options, "--tags") || !current ? [] : [current];
  return refspecs.flatMap((refspec) => {
    const name = refspec.slice(refspec.lastIndexOf(":") + 1).replace(/^\+?((refs\/)?heads\/)?/, "");
    return name === "" ? "*" : /^(HEAD|@)$/.test(name) || !isKnown(name) ? (current ?? []) : name;
  });
}

/** The branch that the line will be on by the time of a command. */
export function branchAt(command: SimpleCommand, commands: readonly SimpleCommand[]): string | undefined {
  for (const earlier of commands.slice(0, commands.indexOf(command)).reverse()) {
    if (earlier.program !== "git" || gitFolder(earlier) !== gitFolder(command)) continue;
    const { operands, flags, dashes } = optionsOf(earlier);
    if (!/^(checkout|switch)$/.test(operands[0] ?? "") || dashes !== undefined) continue;
    const name = ["-b", "-B", "-c", "-C", "--create"].flatMap((flag) => flags.get(flag) ?? [])[0] ?? operands[1];
    if (name && !/^[-.]|\.\w+$/.test(name)) return name;
  }
  return branchesOf(command).current;
}

export function forcesPush(command: SimpleCommand): boolean {
  const options = optionsOf(command);
  if (has(options, "-f --force --mirror") || options.operands.slice(1).some((refspec) => /^\+|:\+/.test(refspec)))
    return true;
  if (gitSettings(command).some((setting) => /^remote\..*\.(mirror(=(true|yes|on|1))?$|push=[+:].)/i.test(setting)))
    return true;
  const leased = [...options.flags.keys()].some((flag) => flag.startsWith("--force-w"));
  return (
    leased &&
    pushedTo(command, branchesOf(command).upstream).some((name) =>
      /^(main|master|trunk|develop|dev|prod|production|staging|stable|release([/-].*)?|\*)$/.test(name),
    )
  );
}
