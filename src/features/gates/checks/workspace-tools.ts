export type WorkspaceTool = "pnpm" | "npm" | "turbo" | "nx" | "go" | "cargo";

const each = (flag: string) => (words: string[]) => words.map((word) => `${flag}"${word}"`).join(" ");

/** The part of each tool's command that means "every package", and what stands there for only some. */
const tools: [WorkspaceTool, RegExp, (words: string[]) => string][] = [
  ["turbo", /(?<=\bturbo(?: run)?(?: \w[\w:-]*)+)(?= -|$| [&|;])/, (folders) => ` ${each("--filter=")(folders)}`],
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
