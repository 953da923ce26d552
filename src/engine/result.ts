import type { Answer } from "../contract/answers.ts";
import type { EventName } from "../contract/events.ts";
import type { Verdict } from "../contract/outcome.ts";
import type { Handler, Source } from "./types.ts";

/** What became of one configured hook. */
export interface Step {
  event: EventName;
  type: Handler["type"];
  /** The command, URL, tool or prompt. */
  handler: string;
  scope: Source["scope"];
  file: string;
  /** Such as `hooks.Stop[0].hooks[1]`. */
  path: string;
  /** `background`: the host went on without waiting for it. */
  status: "ran" | "skipped" | "background";
  /** Why it was skipped. */
  reason?: string;
  ms?: number;
  code?: number | null;
  stdout?: string;
  stderr?: string;
  /** Why the host counts it as failed. */
  failure?: string;
  answers: Answer[];
  /** The kinds of answer, or `stdout`, that have no effect on this event. */
  ignored: string[];
}

/** What the host would do with one event. */
export interface Result {
  event: EventName;
  /** What the event guards does not happen. A call that needs a person who is not there counts as blocked. */
  blocked: boolean;
  /** A hook cut the turn short. */
  endsTurn: boolean;
  /** The hooks' merged decision. Absent if none decided. */
  verdict?: Verdict;
  /** What happens, in words. */
  effects: string[];
  /** What the model reads in this turn, in the host's words. */
  toModel: string[];
  /** What it reads only with the next prompt. */
  toModelLater: string[];
  toUser: string[];
  /** The input to run the tool with, where a hook replaced it. */
  updatedInput?: Record<string, unknown>;
  updatedOutput?: unknown;
  /** The answer to an MCP server's question. */
  response?: Pick<Answer<"respond">, "action" | "content">;
  displayContent?: string;
  watchPaths?: string[];
  worktreePath?: string;
  /** What hooks wrote to `$CLAUDE_ENV_FILE`, to source before later shell calls. */
  envScript?: string;
  /** Where this result depends on which hook finishes first. */
  races: string[];
  trace: Step[];
}

/** What a background hook had to say when it finished. */
export interface LateMessage {
  text: string;
  /** From `asyncRewake`: start a turn for it, if none is running. */
  wakes: boolean;
}
