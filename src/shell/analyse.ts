import { basename } from "node:path";
import { forEachChild, parse, type SyntaxNode } from "unbash";
import type { Env } from "../system/dirs.ts";

export interface SimpleCommand {
  /** The program's name without its folder. */
  program: string;
  args: string[];
  cwd: string;
}

export interface Analysis {
  commands: SimpleCommand[];
}

/** A command line in; the simple commands that it would run out. Runs nothing. */
export function analyse(line: string, { cwd }: { cwd: string; env: Env; dialect?: "posix" | "powershell" }): Analysis {
  const commands: SimpleCommand[] = [];
  const visit = (node: SyntaxNode): void => {
    if (node.type === "Command" && node.name) {
      const args = node.suffix.flatMap((word) => (word.type === "Word" ? word.value : []));
      commands.push({ program: basename(node.name.value), args, cwd });
    }
    forEachChild(node, visit);
  };
  visit(parse(line));
  return { commands };
}
