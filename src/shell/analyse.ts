import { type Env, homeOf } from "../lib/dirs.ts";
import { withDeadline } from "./deadline.ts";
import { execute } from "./execute.ts";
import { LimitPassed, limits, type Progress, type Scope } from "./scope.ts";
import type { Analysis } from "./types.ts";
import { interpreter } from "./walk.ts";

export type { Analysis, SimpleCommand } from "./types.ts";

interface StartingPoint {
  cwd: string;
  env: Env;
  dialect?: "posix" | "powershell";
}

// A deadline costs more than following an everyday line does.
const longLine = 4000;

function follow(line: string, { cwd, env, dialect }: StartingPoint, analysis: Analysis): void {
  // A deadline may start the work again.
  const { commands, effects, problems, written } = Object.assign(analysis, {
    commands: [],
    effects: [],
    problems: [],
    written: new Map<string, string>(),
  });
  const progress: Progress = {
    commands,
    effects,
    problems,
    written,
    env,
    home: homeOf(env),
    steps: 0,
    chars: 0,
    made: new Set(),
    links: new Map(),
    moves: new Map(),
    atExit: [],
  };
  const scope: Scope = {
    progress,
    cwd,
    vars: Object.create(null),
    functions: Object.create(null),
    exported: {},
    args: ["bash"],
    via: [],
    inside: [],
    depth: 0,
  };
  if (dialect === "powershell") execute(["pwsh", "-Command", line], scope, interpreter);
  else interpreter.text(line, scope);
  for (const trap of progress.atExit) trap();
}

/** A command line in; the simple commands that it would run, and their effects, out. Runs nothing. */
export function analyse(line: string, place: StartingPoint): Analysis {
  const analysis: Analysis = { commands: [], effects: [], problems: [] };
  try {
    if (line.length > limits.lineChars) throw new LimitPassed("it is longer than 4 MiB");
    if (line.length > longLine) withDeadline(() => follow(line, place, analysis));
    else follow(line, place, analysis);
  } catch (error) {
    if (!(error instanceof LimitPassed || error instanceof RangeError)) throw error;
    analysis.problems.push(error instanceof LimitPassed ? error.message : "it is nested too deeply");
  }
  return analysis;
}
