import { readFileSync } from "node:fs";
import { attempt, codeOf } from "../errors.ts";

/** The fields of /proc/PID/stat from the third on. The second is the program's name, which may hold anything. */
export function statFields(pid: number): string[] | undefined {
  const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
  return stat?.slice(stat.lastIndexOf(")") + 2).split(" ");
}

/** When the process started, in clock ticks since boot. Only Linux says. */
export const birthOf = (pid: number): string | undefined => statFields(pid)?.[19];

export function isRunning(pid: number, birth?: string): boolean {
  const fields = statFields(pid);
  // A killed process stays a zombie until its parent looks.
  if (fields) return fields[0] !== "Z" && (birth === undefined || fields[19] === birth);
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

/** The memory that this process holds. Zero on a Linux that hides /proc, where Node throws. */
export const rssBytes = (): number => attempt(process.memoryUsage.rss) ?? 0;
