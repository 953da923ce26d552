// Where a command's output goes. The analysis writes output that it cannot know as a marker, which then turns up in the
// input or the arguments of the commands that get it.

import { statOf } from "../../../lib/fs/files.ts";
import { secretKind } from "../../../lib/secrets/paths.ts";
import { setOf } from "../../../shell/options.ts";
import type { Analysis, Effect, SimpleCommand } from "../../../shell/types.ts";
import { unknown } from "../../../shell/unknown.ts";

/** Programs that print what they are given, or a part of it. */
const printers = `cat tac tee head tail less more bat nl grep egrep fgrep rg sed awk gawk cut tr sort uniq rev fold column paste xargs
  echo printf jq yq base64 xxd od hexdump strings diff python python3 node perl ruby`;

/** A redirection's effect has a command of its own, with the same words. */
const isSameCommand = (a: SimpleCommand, b: SimpleCommand): boolean =>
  a === b ||
  (a.program === b.program && a.args.length === b.args.length && a.args.every((arg, at) => arg === b.args[at]));

/** The command as the analysis lists it. */
export const listedAs = (command: SimpleCommand, { commands }: Analysis): SimpleCommand =>
  commands.includes(command) ? command : (commands.find((each) => isSameCommand(each, command)) ?? command);

export const commandsAfter = (command: SimpleCommand, analysis: Analysis): SimpleCommand[] =>
  analysis.commands.slice(analysis.commands.indexOf(listedAs(command, analysis)) + 1);

export const filesWrittenBy = (command: SimpleCommand, { effects }: Analysis): Effect[] =>
  effects.filter((effect) => effect.kind === "write" && isSameCommand(effect.command, command));

/** Whether what a command prints ends up in the call's output, or in a file that the agent may read next. */
export function reachesOutput(command: SimpleCommand, analysis: Analysis): boolean {
  const isShown = (each: SimpleCommand): boolean =>
    !each.consumed || filesWrittenBy(each, analysis).some((effect) => "path" in effect && !secretKind(effect.path));
  if (isShown(command)) return true;
  const known = /^(echo|printf)$/.test(command.program) ? command.args.flatMap((arg) => arg.match(/⟦.*?⟧/g) ?? []) : [];
  const markers = [unknown(`${command.program}-output`), unknown("input"), ...known];
  let feeder: SimpleCommand | undefined = command;
  for (const later of commandsAfter(command, analysis)) {
    const piped: boolean =
      feeder !== undefined && later.stdin !== undefined && !filesWrittenBy(feeder, analysis).length;
    const given =
      piped || [later.stdin ?? "", ...later.args].some((text) => markers.some((marker) => text.includes(marker)));
    feeder = undefined;
    if (!given || !setOf(printers).has(later.program)) continue;
    if (/grep$/.test(later.program) && later.args.some((arg) => /^-\w*[qc]/.test(arg))) continue;
    if (isShown(later)) return true;
    markers.push(unknown(`${later.program}-output`));
    feeder = later;
  }
  return false;
}

/** Whether the call may still fail once this command has printed. Some hosts cannot replace a failure's output. */
export function mayFailAfter(command: SimpleCommand, analysis: Analysis): boolean {
  const isCalm = ({ program, stdin }: SimpleCommand): boolean =>
    /^(echo|printf|true)$/.test(program) || (stdin !== undefined && setOf(printers).has(program));
  const lacksFile = (effect: Effect): boolean =>
    effect.kind === "read" && effect.command === command && !effect.path.includes("*") && !statOf(effect.path);
  return (
    /diff$/.test(command.program) || analysis.effects.some(lacksFile) || !commandsAfter(command, analysis).every(isCalm)
  );
}

/** Whether a command prints every variable. */
export const listsVariables = ({ program, args }: SimpleCommand): boolean =>
  /^(env|printenv|export|declare|typeset)$/.test(program)
    ? args.every((arg) => /^-[0px]+$/.test(arg))
    : program === "set" && !args.length;
