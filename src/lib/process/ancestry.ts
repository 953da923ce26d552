import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { attempt } from "../errors.ts";
import { listFolder, statOf } from "../fs/files.ts";
import { isWindows } from "../paths.ts";
import { statFields } from "./process.ts";
import { windowsProgram } from "./programs.ts";

// Other processes, as each system shows them: Linux in /proc, macOS through `ps`, and Windows through WMI.

export interface ProcessInfo {
  pid: number;
  parent: number;
  commandLine: string;
}

function outputOf(program: string, args: string[]): string {
  const { stdout } = spawnSync(program, args, { timeout: 20_000, maxBuffer: 2 ** 26, windowsHide: true });
  return stdout?.toString(stdout[1] === 0 || stdout[0] === 0xff ? "utf16le" : "utf8") ?? "";
}

/** `wmic` starts ten times as fast as PowerShell, but Windows 11 no longer has it by default. */
function windowsTable(): ProcessInfo[] {
  const wmic = windowsProgram("wbem\\wmic.exe");
  const query = "Get-CimInstance Win32_Process | % { ($_.CommandLine, $_.ParentProcessId, $_.ProcessId) -join ' ' }";
  const text = statOf(wmic)
    ? outputOf(wmic, ["process", "get", "CommandLine,ParentProcessId,ProcessId"])
    : outputOf(windowsProgram("WindowsPowerShell\\v1.0\\powershell.exe"), ["-NoProfile", "-Command", query]);
  return text.split("\n").flatMap((line) => {
    const words = line.trim().split(/\s+/);
    const [pid, parent] = [Number(words.pop()), Number(words.pop())];
    return pid ? { pid, parent, commandLine: words.join(" ") } : [];
  });
}

const psTable = (which: string[]): ProcessInfo[] =>
  [
    ...outputOf("/bin/ps", ["-ww", "-o", "pid=", "-o", "ppid=", "-o", "args=", ...which]).matchAll(
      /^ *(\d+) +(\d+) (.*)/gm,
    ),
  ].map(([, pid, parent, commandLine = ""]) => ({ pid: Number(pid), parent: Number(parent), commandLine }));

function inProc(pid: number): ProcessInfo | undefined {
  const words = attempt(() => readFileSync(`/proc/${pid}/cmdline`, "utf8"));
  return words === undefined
    ? undefined
    : { pid, parent: Number(statFields(pid)?.[1]), commandLine: words.replaceAll("\0", " ").trim() };
}

function finder(only?: number): (pid: number) => ProcessInfo | undefined {
  if (!isWindows && statFields(process.pid)) return inProc;
  const table = isWindows ? windowsTable() : psTable(only ? ["-p", String(only)] : ["-A"]);
  return (pid) => table.find((entry) => entry.pid === pid);
}

/** A pid alone proves nothing: it may have gone to another program. Empty if there is no such process. */
export const commandLineOf = (pid: number): string => finder(pid)(pid)?.commandLine ?? "";

/** This process, its parent, and so on. Empty where the system does not show its processes. */
export function ancestry(): ProcessInfo[] {
  const find = finder();
  const line: ProcessInfo[] = [];
  // Windows keeps a dead parent's pid, which a descendant can come to have.
  for (let next = find(process.pid); next && !line.includes(next); next = find(next.parent)) line.push(next);
  return line;
}

/** The other processes whose environment holds this text. Only Linux and macOS show others' environments. */
export function processesWith(entry: string): number[] {
  const pids =
    process.platform === "darwin"
      ? psTable(["-xE"]).flatMap(({ pid, commandLine }) => (commandLine.includes(entry) ? pid : []))
      : listFolder("/proc")
          .map(Number)
          .filter((pid) => pid && attempt(() => readFileSync(`/proc/${pid}/environ`).includes(entry)));
  // On macOS the arguments are searched too, and this process's own may show the text.
  return pids.filter((pid) => pid !== process.pid);
}
