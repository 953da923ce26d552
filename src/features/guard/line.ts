// What the rest of a line tells about one of its commands.

import { posix } from "node:path";
import { readTextUpTo } from "../../lib/fs/files.ts";
import { resolvePath } from "../../lib/paths.ts";
import { exists } from "../../shell/glob.ts";
import { optionsOf } from "../../shell/grammar.ts";
import { matches } from "../../shell/match.ts";
import { has, valuesOf } from "../../shell/options.ts";
import { gitFolder } from "../../shell/programs/git.ts";
import { limits } from "../../shell/scope.ts";
import type { Analysis, SimpleCommand } from "../../shell/types.ts";
import { isKnown } from "../../shell/unknown.ts";
import { tempAround } from "./places.ts";
import type { Scene } from "./rule.ts";
import { isStrongVerb, isWeakVerb } from "./verbs.ts";

/** A loop can repeat a command thousands of times, and each would look at all of the others. */
const maxNeighbours = 300;

export function commandsBefore(command: SimpleCommand, { commands }: Analysis): SimpleCommand[] {
  const at = Math.max(0, commands.indexOf(command));
  return commands.slice(Math.max(0, at - maxNeighbours), at);
}

export function commandsAfter(command: SimpleCommand, { commands }: Analysis): SimpleCommand[] {
  const at = commands.indexOf(command);
  return at < 0 ? [] : commands.slice(at + 1, at + maxNeighbours);
}

/** What a file that a command names will hold, going by the line or else the disk. */
export function fileText(word: string, { cwd, elsewhere }: SimpleCommand, analysis: Analysis): string | undefined {
  const path = resolvePath(cwd, word);
  const written = analysis.written?.get(path);
  return written !== undefined || elsewhere ? written : readTextUpTo(path, limits.fileBytes);
}

/** The command runs here, or in a container here. */
export const isOnThisMachine = ({ elsewhere, via }: SimpleCommand): boolean =>
  !elsewhere || (via.some((name) => /^(docker|podman|nerdctl|finch)/.test(name)) && !via.includes("ssh"));

export const isThisMachine = (host: string): boolean =>
  /^(|(.+\.)?localhost|.+\.test|127(\.\d+){3}|0\.0\.0\.0|\[?::1\]?|host\.docker\.internal)$/i.test(host);

/** The host of a URL, or of `host:port`. */
export const hostOf = (url: string): string => url.match(/^(?:\w+:\/\/)?(?:[^/@]*@)?(\[[^\]]*\]|[^/:?]*)/)?.[1] ?? "";

const scopeOptions =
  "-n --namespace --context --kube-context --project --profile --region -R --repo -g --resource-group -h --host -H -a --app";
const nameOptions = "--name --stack-name --bucket --table-name --function-name --queue-name --topic";

/** The words that say what a command acts on, without its verb. Undefined unless they single one thing out. */
function objectOf(command: SimpleCommand, isVerb: (word: string) => boolean): string[] | undefined {
  const options = optionsOf(command);
  const parts = options.operands.flatMap((word) => word.split(/:(?!\/)|^(create|delete)-/).filter(Boolean));
  const hasVerb = parts.some(isVerb) || isVerb(command.program);
  const names = [...parts.filter((word) => !isVerb(word)), ...valuesOf(options, nameOptions)];
  // The tools for local clusters have a default name, and refuse to make one that exists.
  const isNamed = names.length > (/db$|^(helm|kind|k3d)$/.test(command.program) ? 0 : 1) || has(options, nameOptions);
  if (!hasVerb || !isNamed || has(options, "--all -A -l --selector") || names.some((name) => name.includes("-output⟧")))
    return undefined;
  return names.map((name) => name.replace(/^ns$/, "namespace"));
}

const isMaking = (word: string): boolean => /^(create|createdb|mb|install)$/.test(word);
const isRemoving = (word: string): boolean =>
  isStrongVerb(word) || isWeakVerb(word) || /^(dropdb|uninstall)$/.test(word);

/** Whether `other` makes the very thing that `command` removes. */
function makes(other: SimpleCommand, command: SimpleCommand): boolean {
  const scopeOf = (each: SimpleCommand): string => `${each.elsewhere} ${valuesOf(optionsOf(each), scopeOptions)}`;
  if (other.program !== command.program.replace("dropdb", "createdb") || scopeOf(other) !== scopeOf(command))
    return false;
  const [removed, made] = [objectOf(command, isRemoving), objectOf(other, isMaking)];
  const isSameName = `${valuesOf(optionsOf(other), "--name")}` === `${valuesOf(optionsOf(command), "--name")}`;
  return Boolean(made && isSameName && removed?.every((name) => made.includes(name)));
}

/** The line has made the resource that this command removes, and has not gone on regardless if that failed. */
function removesWhatLineMade(command: SimpleCommand, analysis: Analysis): boolean {
  const before = commandsBefore(command, analysis);
  return before.some((earlier, at) => makes(earlier, command) && !/^(true|:)$/.test(before[at + 1]?.program ?? ""));
}

export const isMadeAgain = (command: SimpleCommand, analysis: Analysis): boolean =>
  commandsAfter(command, analysis).some((later) => makes(later, command));

/** What the command stops, a later one of the same program starts. */
export const isStartedAgain = (command: SimpleCommand, analysis: Analysis): boolean =>
  commandsAfter(command, analysis).some(
    ({ program, args, elsewhere }) =>
      program === command.program &&
      elsewhere === command.elsewhere &&
      args.some((arg) => /^(start|restart|up|run|create)$/.test(arg)),
  );

/** The command works in a repository that is not there yet: one that the line clones, or starts in a temp folder. */
export function isInFreshRepo(command: SimpleCommand, scene: Scene, makers = "clone"): boolean {
  if (command.program !== "git" || command.elsewhere) return false;
  const folder = gitFolder(command);
  if (!isKnown(folder) || exists(folder)) return false;
  const pattern = `git ${makers}${tempAround(folder, scene) ? "|init" : ""}`;
  return commandsBefore(command, scene.analysis).some((earlier) => matches(pattern, earlier));
}

/** The command can harm only what the line itself has made. */
export const isOnWhatLineMade = (command: SimpleCommand, scene: Scene): boolean =>
  command.program === "git"
    ? !matches("git push", command) && isInFreshRepo(command, scene)
    : removesWhatLineMade(command, scene.analysis);

/** Whether one of these commands uploads a file to this place, written as `host:path` or as a URL. */
export function isUploadedBy(place: string, commands: readonly SimpleCommand[]): boolean {
  const plain = (word: string): string => word.replace(/^[^@/]*@/, "").replace(/:~\//, ":");
  return (
    isKnown(place) &&
    commands.some((command) => {
      const { operands } = optionsOf(command);
      if (!/^(scp|rsync)$/.test(command.program) && !operands.slice(0, 2).includes("cp")) return false;
      const target = plain(operands.at(-1) ?? "");
      const inFolder = (source: string): string => target.replace(/([^:/])$/, "$1/") + posix.basename(source);
      return [target, ...operands.slice(0, -1).map(inFolder)].includes(plain(place));
    })
  );
}
