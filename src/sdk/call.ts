import type { Env } from "../lib/dirs.ts";
import { withGetters } from "../lib/getters.ts";
import { shortHash } from "../lib/hash.ts";
import { lazy } from "../lib/memo.ts";
import { slashed } from "../lib/paths.ts";
import { type Analysis, analyse, type SimpleCommand } from "../shell/analyse.ts";

export interface CallBase {
  /** The tool's name, as Claude Code would give it where it has such a tool. */
  tool: string;
  id?: string;
  /** The tool's input, untouched. */
  input: Record<string, unknown>;
}

export interface ShellCall extends CallBase {
  kind: "shell";
  dialect: "posix" | "powershell";
  command: string;
  cwd: string;
  /** Every simple command that the line would run, unwrapped. Text that is only data is not among them. */
  readonly commands: SimpleCommand[];
  /** The whole analysis of the line, made once, on first use. */
  readonly analysis: Analysis;
}

export interface ReadCall extends CallBase {
  kind: "read";
  /** Absolute. Symlinks are not followed. */
  paths: string[];
  /** Set when folders are searched: `content` tells whether the tool can show what is in the files. */
  search?: { pattern: string; glob?: string; content: boolean };
}

export interface WriteCall extends CallBase {
  kind: "write";
  /** Every file that is created, changed, moved or deleted. Absolute. Symlinks are not followed. */
  paths: string[];
  /** Those of `paths` that are gone afterwards. */
  deletes: string[];
}

export interface McpCall extends CallBase {
  kind: "mcp";
  server: string;
  name: string;
}

export interface OtherCall extends CallBase {
  kind: "other";
}

/** A tool call, the same on every host. */
export type Call = ShellCall | ReadCall | WriteCall | McpCall | OtherCall;

export function shellCall(
  base: CallBase,
  line: { command: string; cwd: string; env: Env; dialect?: ShellCall["dialect"] },
): ShellCall {
  const { command, env, dialect = "posix" } = line;
  const cwd = slashed(line.cwd);
  const analysis = lazy(() => analyse(command, { cwd, env, dialect }));
  const { tool, id, input } = base;
  const call = { tool, id, input, kind: "shell" as const, dialect, command, cwd };
  return withGetters(call, { commands: () => analysis().commands, analysis });
}

/** A call in one phrase, for logs and notifications. It may hold secrets, but no file content. */
export function summarise(call: Call): string {
  if (call.kind === "shell") return call.command;
  return "paths" in call ? `${call.tool} ${call.paths.join(" ")}` : call.tool;
}

/** The same string before a call and after it, also on a host that gives calls no id. */
export const callKey = ({ id, tool, input }: Call): string => id ?? shortHash(`${tool}\0${JSON.stringify(input)}`);
