import { residentCache } from "../../../lib/resident.ts";
import type { Call } from "../../../sdk/call.ts";
import type { SimpleCommand } from "../../../shell/types.ts";

const readers = new Set(
  "[ basename cat cd cmp cut date df diff dirname du echo false file grep head jq ls nl printf pwd realpath rg sleep stat tail test tr true type wc which".split(
    " ",
  ),
);
const gitReaders = /^(status|log|diff|show|blame|grep|ls-files|rev-parse)$/;
const toolsThatWriteNothing = /^(Web|Task|Todo|Agent$|Ask|ToolSearch|SendMessage|\w+PlanMode|LSP)/;

function onlyReads({ program, args, vars }: SimpleCommand): boolean {
  if ("PATH" in vars) return false;
  if (program === "git") return gitReaders.test(args[0] ?? "") && !args.some((arg) => arg.startsWith("--output"));
  if (program === "find") return !args.some((arg) => /^-(delete|exec|ok|fprint|fls)/.test(arg));
  if (program === "sed") return args[0] === "-n" && /^[\d,$]+p$/.test(args[1] ?? "") && args.length <= 3;
  return readers.has(program);
}

/** Whether a call can change no file. */
export function onlyLooks(call: Call): boolean {
  if (call.kind !== "shell")
    return call.kind === "read" || (call.kind === "other" && toolsThatWriteNothing.test(call.tool));
  const { commands, effects, problems } = call.analysis;
  const redirects = />(?!&\d| ?\/dev\/null)/.test(call.command);
  return (
    call.dialect === "posix" &&
    !redirects &&
    !problems.length &&
    commands.every(onlyReads) &&
    !effects.some(({ kind }) => kind === "run")
  );
}

const cacheCleaner =
  /^((npm|yarn|pip3?|uv|composer) cache (clean|purge|prune)|pnpm store prune|(cargo|go|conda|apt|apt-get|dnf|yum) clean|brew cleanup|docker \w+ prune|git (gc|add|commit|push))( |$)/;

/** Whether a line only makes room, or puts work into git. The guard judges what it names. */
export const onlyMakesRoom = (call: Call): boolean =>
  call.kind === "shell" &&
  !call.analysis.problems.length &&
  call.analysis.commands.every(
    (command) =>
      onlyReads(command) ||
      /^(rm|rmdir|sudo|sort|truncate)$/.test(command.program) ||
      cacheCleaner.test([command.program, ...command.args].join(" ")),
  );

const longestKept = 20_000;

const lines = residentCache<{ looks?: boolean }>("timeline.lines");

const lineOf = (session: string, call: Call): { looks?: boolean } =>
  call.kind === "shell" && call.id && call.command.length < longestKept
    ? lines(`${session}\0${call.id}`, call.command, () => ({}))
    : {};

/** As `onlyLooks`, before a call. The answer is kept for the call's end, so that its line is not followed twice. */
export function willOnlyLook(session: string, call: Call): boolean {
  const looks = onlyLooks(call);
  lineOf(session, call).looks = looks;
  return looks;
}

export const onlyLooked = (session: string, call: Call): boolean => lineOf(session, call).looks ?? onlyLooks(call);

/** Whether a call leaves a program running when it returns. */
export const startsJob = (call: Call): boolean =>
  call.kind === "shell" &&
  (call.input.run_in_background === true ||
    call.input.is_background === true ||
    /(?<![&>|<])&(?![&>\d])/.test(call.command.replace(/'[^']*'|"[^"]*"/g, "")) ||
    call.commands.some(({ program }) => /^(nohup|setsid|disown)$/.test(program)));
