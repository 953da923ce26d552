import type { Workspace } from "../../sdk/feature.ts";
import { optionsOf } from "../../shell/grammar.ts";
import { has, lastValue } from "../../shell/options.ts";
import { gitFolder, isBranch } from "../../shell/programs/git.ts";
import type { SimpleCommand } from "../../shell/types.ts";
import { isKnown } from "../../shell/unknown.ts";

/** Git's answer in the command's folder, or undefined if it has none. */
export async function askGit(
  command: SimpleCommand,
  args: string[],
  { env }: Workspace,
  cwd = gitFolder(command),
): Promise<string | undefined> {
  if (command.elsewhere || !isKnown(cwd + args)) return undefined;
  const { git } = await import("../../lib/git/git.ts");
  return git(args, { cwd, env }).catch(() => undefined);
}

/** Whether some commit may be held by these branches alone, and not by `kept` either. */
async function holdUniqueCommits(
  names: string[],
  kept: string[],
  command: SimpleCommand,
  workspace: Workspace,
): Promise<boolean> {
  const others = [...names.map((name) => `--exclude=${name}`), "--branches", "--remotes", "--tags", ...kept];
  const refs = names.map((name) => `refs/heads/${name}`);
  return (await askGit(command, ["rev-list", "-n1", ...refs, "--not", ...others, "--"], workspace)) !== "";
}

/** The branches that `git branch -D` deletes, if commits go with them. */
export async function strandsCommits(command: SimpleCommand, workspace: Workspace): Promise<string | false> {
  const options = optionsOf(command);
  const names = options.operands.slice(1);
  return (
    names.length > 0 &&
    !has(options, "-r --remotes") &&
    (await holdUniqueCommits(names, [], command, workspace)) &&
    names.join(", ")
  );
}

/** The branch that a command points somewhere else, if commits are left behind. */
export async function movesBranch(command: SimpleCommand, workspace: Workspace): Promise<string | false> {
  const options = optionsOf(command);
  const [action, ...words] = options.operands;
  const [name, start = "HEAD"] =
    action === "update-ref"
      ? words.map((word) => word.replace(/^refs\/heads\//, ""))
      : action !== "branch"
        ? [lastValue(options, "-B -C --force-create"), ...words]
        : has(options, "-M -C -m -c")
          ? words.reverse()
          : words;
  if (!name || start.startsWith("-") || !isBranch(gitFolder(command), name)) return false;
  return (await holdUniqueCommits([name], [start], command, workspace)) && name;
}
