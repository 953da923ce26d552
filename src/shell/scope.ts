import { posix } from "node:path";
import type { Function as ShellFunction } from "unbash";
import type { Env } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { readText, statOf } from "../lib/fs/files.ts";
import { realPath } from "../lib/fs/real-path.ts";
import { isAbsolutePath, isWindows, resolvePath } from "../lib/paths.ts";
import { secretKind } from "../lib/secrets/paths.ts";
import type { Analysis } from "./types.ts";
import { isKnown, startsUnknown, unknown } from "./unknown.ts";

export const limits = {
  lineChars: 4 * 2 ** 20,
  /** Text that is parsed or expanded, in total. */
  chars: 24 * 2 ** 20,
  /** Commands and words, in total. */
  steps: 50_000,
  /** Wrappers, shells, functions and substitutions inside one another. */
  depth: 32,
  /** Scripts, package scripts and Make targets that start one another. */
  scriptDepth: 8,
  fileBytes: 2 ** 18,
};

export class LimitPassed extends Error {}

/** The analysis of the whole line so far, with the work spent on it. */
export interface Progress extends Analysis {
  env: Env;
  home: string;
  steps: number;
  chars: number;
  /** The content of files that the line itself writes. */
  written: Map<string, string>;
  /** Folders that the line makes. */
  made: Set<string>;
  /** Links that the line makes, with their targets, and files that it moves, with their old places. */
  links: Map<string, string>;
  moves: Map<string, string>;
  /** Traps, which are followed last, when their variables are set. */
  atExit: (() => unknown)[];
}

/** One shell's state. `vars` and `functions` inherit from the parent's, so a subshell costs nothing. */
export interface Scope {
  progress: Progress;
  cwd: string;
  vars: Record<string, string[] | undefined>;
  functions: Record<string, ShellFunction | string | undefined>;
  exported: Readonly<Record<string, string>>;
  /** `$0`, `$1` and so on. */
  args: string[];
  stdin?: string;
  via: string[];
  /** The functions and scripts that are under way. */
  inside: string[];
  depth: number;
  elsewhere?: string;
  inNewContainer?: boolean;
  /** A container's folders that are folders of this machine. */
  mounts?: [there: string, here: string][];
  script?: string;
  consumed?: boolean;
  repeats?: boolean;
  inTests?: boolean;
  /** The script whose `#!` line is being followed. */
  shebangOf?: string;
  /** The output goes on to the next command of a pipeline. */
  piped?: boolean;
  /** How the last command ended, if that can be told. */
  succeeded?: boolean;
  /** Where the next statement runs if the last `cd`, to a folder that is not there now, fails. */
  ifCdFails?: string;
  exitsOnError?: boolean;
}

export function spend(progress: Progress, steps: number, chars = 0): void {
  progress.steps += steps;
  progress.chars += chars;
  if (progress.steps > limits.steps) throw new LimitPassed(`it comes to more than ${limits.steps} commands and words`);
  if (progress.chars > limits.chars) throw new LimitPassed("it expands to more than 24 MiB of text");
}

export const subshell = (scope: Scope, changes?: Partial<Scope>): Scope => ({
  ...scope,
  vars: Object.create(scope.vars),
  functions: Object.create(scope.functions),
  ifCdFails: undefined,
  ...changes,
});

/** Does `work` one level further in. */
export function deeper<T>(scope: Scope, work: () => T): T {
  if (++scope.depth > limits.depth) throw new LimitPassed(`it nests more than ${limits.depth} levels deep`);
  const result = work();
  scope.depth--;
  return result;
}

/** After one of several branches has run, what they disagree on is unknown. */
export function rejoin(scope: Scope, branches: readonly Scope[]): void {
  for (const name of new Set(branches.flatMap(({ vars }) => Object.keys(vars)))) {
    const values = branches.map(({ vars }) => vars[name]).filter((value) => value !== undefined);
    scope.vars[name] = new Set(values.map(String)).size === 1 ? values[0] : [unknown(name)];
  }
  const folders = new Set(branches.map(({ cwd }) => cwd));
  scope.cwd = folders.size > 1 ? unknown("cwd") : ([...folders][0] ?? scope.cwd);
  for (const { functions, exported } of branches) {
    Object.assign(scope.functions, functions);
    if (exported !== scope.exported) scope.exported = { ...scope.exported, ...exported };
  }
  scope.succeeded = undefined;
}

/** The absolute form of a word. A final slash stays, because it makes a program follow a link. */
export function pathIn(scope: Scope, given: string): string {
  const { cwd, elsewhere, progress } = scope;
  const onWindows = isWindows && !elsewhere && !startsUnknown(given) && (isAbsolutePath(cwd) || isAbsolutePath(given));
  const path = onWindows ? windowsPathIn(cwd, given) : unixPathIn(scope, given);
  for (const [link, target] of progress.links) if (path.startsWith(`${link}/`)) return target + path.slice(link.length);
  return path;
}

function windowsPathIn(cwd: string, given: string): string {
  const path = resolvePath(cwd, given);
  return /(^|[\\/])\.$|[\\/]$/.test(given) && !path.endsWith("/") ? `${path}/` : path;
}

/** `C:\x` is `/C:/x`, and under WSL the folder where that drive is mounted. */
function unixPathIn({ cwd, progress }: Scope, given: string): string {
  const word = /^([a-z]:[\\/]|\\\\\w|\.\.?\\)/i.test(given) ? given.replace(/^\w/, "/$&").replaceAll("\\", "/") : given;
  const rooted = word.startsWith("/") || startsUnknown(word) || (cwd.startsWith("~") && word.startsWith("~"));
  const whole = (rooted ? word : `${cwd}/${word}`).replace(/\/\.$/, "/");
  const path = whole.startsWith("/") ? posix.normalize(whole) : whole.replaceAll("/./", "/");
  return progress.env.WSL_DISTRO_NAME
    ? path.replace(/^\/([a-z]):/i, (_, drive) => `/mnt/${drive.toLowerCase()}`)
    : path;
}

/** A root keeps its slash. */
export const trimSlash = (path: string): string =>
  path.endsWith("/") && !/^([A-Z]:)?\/$/.test(path) ? path.slice(0, -1) : path;

/** What a file will hold when the line gets this far. A secret is never opened. */
export function contentOf({ progress, elsewhere }: Scope, path: string): string | undefined {
  if (path === "/dev/null") return "";
  const written = progress.written.get(path);
  if (written !== undefined || elsewhere || !isKnown(path)) return written;
  const stats = statOf(path);
  if (!stats?.isFile() || !stats.size || stats.size > limits.fileBytes || secretKind(realPath(path))) return undefined;
  spend(progress, 10, stats.size);
  return attempt(() => readText(path));
}
