import { findRepo, hasRef } from "../../lib/git/repo.ts";
import { joinPath, resolvePath } from "../../lib/paths.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { exists } from "../../shell/glob.ts";
import { optionsOf } from "../../shell/grammar.ts";
import { matches } from "../../shell/match.ts";
import { has, lastValue } from "../../shell/options.ts";
import { gitFolder, isBranch } from "../../shell/programs/git.ts";
import type { SimpleCommand } from "../../shell/types.ts";
import { isKnown } from "../../shell/unknown.ts";
import { commandsAfter, commandsBefore } from "./line.ts";
import { othersWork, ownMoves, tookOthersWork } from "./own-work.ts";
import { real, tempAround } from "./places.ts";
import type { Scene } from "./rule.ts";
import { isScratchName } from "./verbs.ts";

/** Git's answer in the command's folder, or undefined if it has none. */
export async function askGit(
  command: SimpleCommand,
  args: string[],
  { env }: Workspace,
  { cwd = gitFolder(command), stdin }: { cwd?: string; stdin?: string } = {},
): Promise<string | undefined> {
  if (command.elsewhere || !isKnown(cwd + args)) return undefined;
  const { git } = await import("../../lib/git/git.ts");
  return git(args, { cwd, env, stdin }).catch(() => undefined);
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

/** The line has made this branch or tag, and there is none of its name now. */
function isNewInLine(name: string, command: SimpleCommand, { analysis }: Scene): boolean {
  const isTag = optionsOf(command).operands[0] === "tag";
  const repo = findRepo(real(gitFolder(command)));
  if (!repo || hasRef(repo, `refs/${isTag ? "tags" : "heads"}/${name}`)) return false;
  return commandsBefore(command, analysis).some((earlier) => {
    const options = optionsOf(earlier);
    const [action, first] = options.operands;
    if (earlier.program !== "git" || has(options, "-d -D --delete -m -M --move")) return false;
    return action === (isTag ? "tag" : "branch")
      ? first === name
      : !isTag && lastValue(options, "-b -B -c -C --create") === name;
  });
}

/** There is no such branch: it is deleted in case an earlier try left it, as its name or its making anew shows. */
function isClearedFirst(name: string, command: SimpleCommand, { analysis }: Scene): boolean {
  if (command.elsewhere || !isKnown(name + gitFolder(command)) || isBranch(gitFolder(command), name)) return false;
  const mentions = ({ program, args }: SimpleCommand): boolean =>
    program === "git" && args.some((arg) => arg === name || arg.endsWith(`:${name}`));
  const isRenamedTo = commandsBefore(command, analysis).some(
    (each) => mentions(each) && matches("git branch -m|-M|--move", each),
  );
  const isAdded = commandsBefore(command, analysis).some((each) => mentions(each) && matches("git fetch", each));
  return !isRenamedTo && (isAdded || isScratchName(name) || commandsAfter(command, analysis).some(mentions));
}

/** The session made this ref, nobody has moved it since, and it has taken in nobody else's work. */
async function isOwnRef(ref: string, command: SimpleCommand, scene: Scene): Promise<boolean> {
  const repo = findRepo(real(gitFolder(command)));
  const moves = repo && repo.commonDir === scene.project.repo?.commonDir ? await ownMoves(scene) : [];
  const move = moves.find((each) => each.ref === ref && each.before === undefined);
  if (!move || !repo) return false;
  const ids = await askGit(command, ["rev-parse", ref, `${ref}^{}`], scene);
  const isRenamed = moves.some(({ before, after }) => before === move.after && after === undefined);
  if (!move.after || !ids?.includes(move.after) || isRenamed) return false;
  if (!move.committed) return true;
  const others = [`--exclude=${ref.replace("refs/heads/", "")}`, "--branches", "--remotes"];
  const names = await askGit(command, ["log", "--format=", "--name-only", "-z", ref, "--not", ...others, "--"], scene);
  const paths = [...new Set(names?.split("\0"))].filter(Boolean).map((name) => joinPath(repo.root, name));
  return names !== undefined && !(await tookOthersWork(paths, move, scene));
}

const maxChecked = 30;

/** The branches that `git branch -D` deletes, if work goes with them. */
export async function strandsCommits(command: SimpleCommand, scene: Scene): Promise<string | false> {
  const options = optionsOf(command);
  const names = options.operands
    .slice(1)
    .filter((name) => !isNewInLine(name, command, scene) && !isClearedFirst(name, command, scene));
  if (!names.length || has(options, "-r --remotes") || !(await holdUniqueCommits(names, [], command, scene)))
    return false;
  const git = (args: string[], stdin?: string): Promise<string | undefined> => askGit(command, args, scene, { stdin });
  const { isSquashed } = await import("./squashed.ts");
  const others = [...names.map((name) => `--exclude=${name}`), "--branches", "--remotes", "--tags"];
  const isSpare = async (name: string): Promise<boolean> =>
    (await git(["rev-list", "-n1", `refs/heads/${name}`, "--not", ...others, "--"])) === "" ||
    (await isOwnRef(`refs/heads/${name}`, command, scene)) ||
    isSquashed(name, names, git);
  const lost: string[] = [];
  for (const [at, name] of names.entries()) if (at >= maxChecked || !(await isSpare(name))) lost.push(name);
  return lost.length > 0 && lost.join(", ");
}

/** Whether `git tag -d` deletes a tag that is neither the session's own nor made again by the line. */
export async function losesTag(command: SimpleCommand, scene: Scene): Promise<boolean> {
  const isMadeAgain = (name: string): boolean =>
    commandsAfter(command, scene.analysis).some(
      (later) => matches("git tag !-d|--delete|-l", later) && optionsOf(later).operands[1] === name,
    );
  for (const name of optionsOf(command).operands.slice(1))
    if (
      !isNewInLine(name, command, scene) &&
      !isMadeAgain(name) &&
      !/^(te?mp|scratch)\b/.test(name) &&
      !(await isOwnRef(`refs/tags/${name}`, command, scene))
    )
      return true;
  return false;
}

/** Whether a forced removal of a worktree or a submodule loses anyone's work but the session's. */
export async function losesCheckout(command: SimpleCommand, scene: Scene): Promise<boolean> {
  const name = optionsOf(command).operands[2];
  if (name === undefined || command.elsewhere) return true;
  const folder = real(resolvePath(gitFolder(command), name));
  const isAdded = commandsBefore(command, scene.analysis).some(
    (earlier) => matches("git worktree add", earlier) && earlier.args.includes(name),
  );
  if (!exists(`${folder}/.git`)) return !isAdded && !(isKnown(folder) && tempAround(folder, scene));
  const { unsavedUnder } = await import("./unsaved.ts");
  const entries = await unsavedUnder(folder, [folder], scene).catch(() => undefined);
  const work = entries?.flatMap(({ path, status, worth }) => (worth === "work" && status !== "!!" ? path : []));
  return !work || (await othersWork(work, scene)).length > 0;
}

/** The branch that a command points somewhere else, if commits are left behind. */
export async function movesBranch(command: SimpleCommand, scene: Scene): Promise<string | false> {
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
  return (
    (await holdUniqueCommits([name], [start], command, scene)) &&
    !(await isOwnRef(`refs/heads/${name}`, command, scene)) &&
    name
  );
}
