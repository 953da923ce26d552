import { join } from "node:path";
import { attempt } from "../../../lib/errors.ts";
import { readText } from "../../../lib/fs/files.ts";

export type WorkspaceTool = "pnpm" | "npm" | "turbo" | "nx" | "go" | "cargo";

const each = (flag: string) => (words: string[]) => words.map((word) => `${flag}"${word}"`).join(" ");

/** The place after Turborepo's tasks. */
const turboTasks = /(?<=\bturbo(?: run)?(?: \w[\w:-]*)+)(?= -|$| [&|;])/;

/** The part of each tool's command that means "every package", and what stands there for only some. */
const tools: [WorkspaceTool, RegExp, (words: string[]) => string][] = [
  ["turbo", turboTasks, (folders) => ` ${each("--filter=")(folders)}`],
  ["nx", /(?<=\bnx )run-many\b/, (files) => `affected --files="${files.join(",")}"`],
  ["pnpm", /(?<=\bpnpm [^&|;]*)(?<= )(?:-r|--recursive)(?= |$)/, (folders) => `-r ${each("--filter ")(folders)}`],
  ["npm", /(?<=\bnpm [^&|;]*)(?<= )(?:--workspaces|--?ws)(?= |$)/, each("--workspace ")],
  ["go", /(?<=\bgo [^&|;]*)(?<= )\.(?:\/[\w.-]+)*\/\.\.\.(?: \.(?:\/[\w.-]+)*\/\.\.\.)*(?= |$)/, each("")],
  ["cargo", /(?<=\bcargo [^&|;]*)(?<= )--(?:workspace|all)(?= |$)/, each("-p ")],
];

/** The tool that a command runs over a whole workspace, and how to name only some packages to it. */
export function workspaceToolOf(command: string): { tool: WorkspaceTool; narrow(words: string[]): string } | undefined {
  // A command that already chooses among the packages would be widened by more names.
  if (/ (--filter|-F|--exclude|--projects|--affected)\b/.test(command)) return undefined;
  const [tool, every, some] = tools.find(([, pattern]) => pattern.test(command)) ?? [];
  if (!tool || !every || !some) return undefined;
  return { tool, narrow: (words) => command.replace(new RegExp(every, "g"), () => some(words)) };
}

/**
 * Turborepo's cache sees a change in a dependency only through a task's `dependsOn`. Without one, it would replay a
 * dependant's old pass, so the command is made to run its tasks anew.
 */
export function withoutStaleCache(command: string, top: string): string {
  const task = command.match(/\bturbo(?: run)? (\w[\w:-]*)/)?.[1];
  if (!task || command.includes("--force")) return command;
  const config = ["turbo.json", "turbo.jsonc"].map((name) => attempt(() => readText(join(top, name))) ?? "").join();
  const follows =
    new RegExp(`"${task}"\\s*:\\s*\\{[^}]*"dependsOn"\\s*:\\s*\\[\\s*"`).test(config) && config.includes('"^');
  return follows ? command : command.replace(turboTasks, " --force");
}
