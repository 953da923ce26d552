import type { AnswerTo } from "../contract/answers.ts";
import type { EventName, HookEvent, ToolEventName } from "../contract/events.ts";
import type { Outcome } from "../contract/outcome.ts";
import type { State } from "../contract/state.ts";
import type { Env } from "../lib/dirs.ts";
import type { RunOptions, RunResult } from "../lib/process/run.ts";
import type { Call, McpCall } from "./call.ts";
import type { CallOf, Tools } from "./tools.ts";

export interface Session {
  /** Such as `claude`. For keys and messages only: do not branch on it. */
  host: string;
  id: string;
  /** Set inside a subagent or a teammate. The host's internal agents have an empty type. */
  agent?: { id: string; type: string };
  /** A person is at the terminal. */
  attended: boolean;
  /** The host can turn an `ask` into a prompt. Where it cannot, the call is refused. */
  canAsk: boolean;
  /** Which calls' output can be replaced once they have ended. Claude Code without the mod keeps that of a failure. */
  replaces?: "all" | "successes" | "nothing";
  /** The host's process id, if the host gives it. */
  pid?: number;
  /** The id of the unattended run that it belongs to, or whose agent started it. */
  run?: string;
}

export interface BaseContext {
  session: Session;
  cwd: string;
  /** The top of the worktree that `cwd` is in. */
  root: string;
  /** The session's environment. */
  env: Env;
  /** This hook's own values for this session, agent and worktree. */
  state: State;
  /** Aborts when the deadline passes or the host stops waiting. */
  signal: AbortSignal;
  /** Runs a shell line, or a program with arguments, in `root` with the session's environment. */
  run(command: string | readonly string[], options?: Partial<RunOptions>): Promise<RunResult>;
  /** Puts a line into the session. */
  post(text: string): Promise<void>;
}

/** The event, with its call or calls normalised. */
export type EventContext<E extends EventName> = { event: HookEvent<E> } & (E extends ToolEventName
  ? { call: Call }
  : E extends "PostToolBatch"
    ? { calls: Call[] }
    : unknown);

export type Context<E extends EventName> = BaseContext & EventContext<E>;

/** Returning nothing means no objection. */
// biome-ignore lint/suspicious/noConfusingVoidType: a handler with no return statement must fit
export type Reply<E extends EventName> = AnswerTo<E> | readonly (AnswerTo<E> | undefined)[] | undefined | void;

export type Handlers<Extra = unknown> = {
  [E in EventName]?: (context: Context<E> & Extra) => Reply<E> | Promise<Reply<E>>;
};

export type Watchers<Extra = unknown> = {
  [E in EventName]?: (context: Context<E> & Extra & { outcome: Outcome }) => unknown;
};

/** A call or an event, and the verdict that it must get. `tenterhook test` runs these. */
export type Example = (
  | { shell: string }
  | { read: string }
  | { write: string; content?: string }
  | { event: Partial<HookEvent> }
) & {
  expect: "pass" | "allow" | "ask" | "deny" | "block";
};

export interface Hook<Extra = unknown> {
  name: string;
  /** The host waits for these. */
  on?: Handlers<Extra>;
  /** These run once the host has its answer, and see it. */
  watch?: Watchers<Extra>;
  /** What a throw or a missed deadline before a tool call means. `pass`, by default; either way the person is told. */
  onFailure?: "pass" | "ask";
  /** Five seconds by default. */
  deadlineMs?: number;
  examples?: readonly Example[];
}

type ToolHandler<E extends ToolEventName, C> = (
  context: BaseContext & { event: HookEvent<E>; call: C },
) => Reply<E> | Promise<Reply<E>>;

/** A handler for each tool, with that tool's input. The event is then registered for those tools alone. */
export type ByTool<E extends ToolEventName> = { [Tool in keyof Tools]?: ToolHandler<E, CallOf<Tool>> } & {
  [tool: `mcp__${string}__${string}`]: ToolHandler<E, McpCall>;
};

/** What a file in a `hooks` folder exports by default. */
export interface HookDefinition extends Omit<Hook, "on"> {
  /** The host waits for these. */
  on?: { [E in EventName]?: Handlers[E] | (E extends ToolEventName ? ByTool<E> : never) };
}

export const defineHook = (hook: HookDefinition): HookDefinition => hook;
