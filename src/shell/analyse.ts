import { dirsOf, type Env } from "../system/dirs.ts";
import { execute } from "./execute.ts";
import { LimitPassed, limits, type Scope, type Trail } from "./scope.ts";
import type { Analysis } from "./types.ts";
import { interpreter } from "./walk.ts";

export type { Analysis, Effect, SimpleCommand } from "./types.ts";

/** A command line in; the simple commands that it would run, and their effects, out. Runs nothing. */
export function analyse(line: string, where: { cwd: string; env: Env; dialect?: "posix" | "powershell" }): Analysis {
  const { cwd, env, dialect } = where;
  const analysis: Analysis = { commands: [], effects: [], problems: [] };
  const trail: Trail = {
    ...analysis,
    env,
    home: dirsOf(env).home,
    steps: 0,
    chars: 0,
    written: new Map(),
    made: new Set(),
    links: new Map(),
    moves: new Map(),
  };
  const scope: Scope = {
    trail,
    cwd,
    vars: Object.create(null),
    functions: Object.create(null),
    exported: {},
    args: ["bash"],
    via: [],
    inside: [],
    depth: 0,
  };
  try {
    if (line.length > limits.lineChars) throw new LimitPassed("it is longer than 4 MiB");
    if (dialect === "powershell") execute(["pwsh", "-Command", line], scope, interpreter);
    else interpreter.text(line, scope);
  } catch (error) {
    if (!(error instanceof LimitPassed || error instanceof RangeError)) throw error;
    analysis.problems.push(error instanceof LimitPassed ? error.message : "it is nested too deeply");
  }
  return analysis;
}
