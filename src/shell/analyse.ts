import { basename, resolve } from "node:path";
import { forEachChild, parse, type SyntaxNode } from "unbash";
import { dirsOf, type Env } from "../system/dirs.ts";
import { has, parseOptions } from "./options.ts";
import { remoteChange } from "./remote.ts";
import type { Analysis } from "./types.ts";

export type { Analysis, Effect, SimpleCommand } from "./types.ts";

/** A command line in; the simple commands that it would run and their effects out. Runs nothing. */
export function analyse(
  line: string,
  { cwd, env }: { cwd: string; env: Env; dialect?: "posix" | "powershell" },
): Analysis {
  const analysis: Analysis = { commands: [], effects: [], problems: [] };
  const visit = (node: SyntaxNode): void => {
    if (node.type === "Command" && node.name) {
      const args = node.suffix.flatMap((word) => (word.type === "Word" ? word.value : []));
      const command = { program: basename(node.name.value), args, cwd, via: [], vars: {} };
      analysis.commands.push(command);
      const remote = remoteChange(command);
      if (remote) analysis.effects.push({ ...remote, command });
      const options = parseOptions(args);
      for (const path of options.operands.map((word) => resolve(cwd, word.replace(/^~/, dirsOf(env).home)))) {
        if (command.program === "cat") analysis.effects.push({ kind: "read", how: "show", path, command });
        if (command.program === "rm")
          analysis.effects.push({ kind: "delete", recursive: has(options, "-r -R"), path, command });
      }
    }
    forEachChild(node, visit);
  };
  visit(parse(line));
  return analysis;
}
