import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from "node:child_process";
import { resolve } from "node:path";
import crossSpawn from "cross-spawn";
import type { Env } from "../dirs.ts";
import { normalEnv, variableIn } from "../env.ts";
import { attempt } from "../errors.ts";
import { isWindows } from "../paths.ts";
import { findProgram, posixShell, programAt, windowsProgram } from "./programs.ts";
import type { Runnable } from "./run.ts";

/**
 * A shell line for cmd.exe, where Windows has no `sh`. The files go through a variable, whose quoted names cmd does not
 * read as code: no file name there can hold a double quote.
 */
function forCmd(line: string, files: readonly string[], env: Env): { line: string; env: Env } {
  const quoted = (file: string): string => `"${file.replaceAll("/", "\\")}"`;
  const variables: Env = {
    ...env,
    TENTERHOOK_FILES: files.map(quoted).join(" "),
    TENTERHOOK_FILE: quoted(files[0] ?? ""),
  };
  const translated = line
    .trim()
    .replace(/"\$@"|\$@/g, files.length ? "%TENTERHOOK_FILES%" : "")
    .replace(/"\$1"|\$1\b/g, "%TENTERHOOK_FILE%")
    .replace(/\$(?:\{(\w+)\}|(\w+))/g, (whole, a, b) => (variableIn(env, a ?? b) === undefined ? whole : `%${a ?? b}%`))
    .replace(/(^|&&\s*|\n\s*)([\w.-]*\/[\w./-]+)/g, (_, before, program) => before + program.replaceAll("/", "\\"))
    // cmd would run only the first line, and report its success.
    .replace(/\s*\\\r?\n\s*/g, " ")
    .replace(/(&&|\|\|?)?\s*\n\s*/g, (_, operator = "&&") => ` ${operator} `);
  return { line: translated, env: variables };
}

/** Starts a command with piped streams and no console window, so that `endTree` can end it with all that it starts. */
export function launch(command: Runnable, cwd: string, given: Env): ChildProcessWithoutNullStreams {
  const env = normalEnv(given);
  const options = { cwd, env, detached: !isWindows, windowsHide: true };
  if (typeof command === "string") return launch({ line: command, files: [] }, cwd, env);
  if ("line" in command) {
    const shell = posixShell(env);
    if (shell) return spawn(shell, ["-c", command.line, shell, ...command.files], options);
    const cmd = forCmd(command.line, command.files, env);
    const args = ["/d", "/v:off", "/s", "/c", `"${cmd.line}"`];
    return spawn(windowsProgram("cmd.exe"), args, { ...options, env: cmd.env, windowsVerbatimArguments: true });
  }
  const [program = "", ...args] = command;
  if (!isWindows) return spawn(program, args, options);
  // Windows would look in the current folder first, where a clone can hold a `git.exe`.
  const file = /[\\/]/.test(program) ? programAt(resolve(cwd, program)) : findProgram(program, env);
  if (!file) throw Object.assign(new Error(`spawn ${program} ENOENT`), { code: "ENOENT" });
  return /\.(exe|com)$/i.test(file)
    ? spawn(file, args, options)
    : (crossSpawn(file, args, options) as ChildProcessWithoutNullStreams);
}

/** Ends a process that leads a group, with all that it started. Windows has no signals, so there it is always by force. */
export function endTree(pid: number, signal: NodeJS.Signals = "SIGKILL"): void {
  if (!isWindows) attempt(() => process.kill(-pid, signal));
  else if (attempt(() => process.kill(pid, 0)))
    spawnSync(windowsProgram("taskkill.exe"), ["/f", "/t", "/pid", String(pid)], {
      stdio: "ignore",
      windowsHide: true,
    });
}

/** Asks a program to stop, as Ctrl+C does. On Windows that would end one process and leave its children, so all are ended. */
export function interrupt(pid: number): void {
  if (isWindows) endTree(pid);
  else attempt(() => process.kill(pid, "SIGINT"));
}
