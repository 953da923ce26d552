import type { EventName } from "../contract/events.ts";

type AtLeastOne<T> = readonly [T, ...T[]];

export interface HostFacts<Name extends string> {
  name: Name;
  title: string;
  /** Its command on the PATH. */
  program: string;
  /** How a run with no terminal is started: the program, with one of these flags or this subcommand. */
  headless: { program: string; flags?: readonly string[]; subcommand?: string };
  /** The arguments with which it answers the prompt on its stdin in plain text, and can only read. */
  reviewFlags?: readonly string[];

  /** Its folder in the user's home, and the variable that names another folder or another home. */
  userFolder: { name: string; variable?: string; homeVariable?: string };
  projectFolder: string;
  /** The file in either folder that `init` writes. */
  hookFile: string;
  /** A folder in either folder, all of whose JSON files hold hooks. */
  hookFolder?: string;
  /** The system-wide file that `init --managed` writes. Absent where none was tried on this system. */
  managedHookFile?: string;
  /** How a user can still switch the hooks of that file off. */
  managedLimit?: string;
  /** Its settings may hold comments. */
  comments?: true;
  /**
   * Every file that can add, change or switch off a hook: in its user folder, in its project folder, and in any folder.
   * The guard asks before the agent changes one. `*` stands for part of a name, and a folder covers what is in it.
   */
  protectedSettings: { user: AtLeastOne<string>; project: AtLeastOne<string>; anywhere?: readonly string[] };
  /** The ends of the paths that hold its login, in lower case, written as `protectedSettings` are. */
  credentials: readonly string[];

  /** Variables that it sets for the agent's commands, and that nobody sets in a person's terminal. */
  agentVariables: readonly string[];
  /** Variables that it sets for the agent's commands, but that an editor sets in the person's terminal too. */
  terminalVariables?: readonly string[];
  /** The variables that give a hook the project's folder. */
  projectVariables: readonly string[];

  /** Every event that its hook files may name, with the contract's event that is nearest in meaning, if there is one. */
  events: ReadonlyMap<string, EventName | undefined>;
  /** Handlers stand straight under their event, with no group around them. */
  flat?: true;
  /** Its names for Claude Code's tools, where a matcher needs them. */
  tools?: Readonly<Record<string, string>>;
}

export const defineFacts = <Name extends string>(facts: HostFacts<Name>): HostFacts<Name> => facts;

export const onLinux = (path: string): string | undefined => (process.platform === "linux" ? path : undefined);

type Events = [string, EventName | undefined][];

export const sameName = (names: readonly EventName[]): Events => names.map((name) => [name, name]);
export const camelCase = (names: readonly EventName[]): Events =>
  names.map((name) => [name.replace(/^./, (first) => first.toLowerCase()), name]);
export const unmatched = (...names: string[]): Events => names.map((name) => [name, undefined]);

/** The events that Codex, Copilot and Cursor all took from Claude Code. */
export const commonEvents: readonly EventName[] = [
  "SessionStart",
  "SessionEnd",
  "PreToolUse",
  "PostToolUse",
  "SubagentStart",
  "SubagentStop",
  "PreCompact",
];
