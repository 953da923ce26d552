import type { Answer } from "../contract/answers.ts";
import type { Call } from "./call.ts";
import type { FeatureExtras, Need } from "./feature.ts";
import type { BaseContext } from "./hook.ts";

/** Text on its way to the model. */
export interface Output {
  /** All of its text, with the edits so far. */
  readonly text: string;
  /** Whether an edit or a withhold reaches the model here. */
  readonly replaceable: boolean;
  /**
   * Runs `change` on every string of the output, and on the file in which the host keeps a long one. Resolves to whether
   * anything differed, also where the output is not replaceable.
   */
  edit(change: (text: string) => string | Promise<string>): Promise<boolean>;
  /** The model gets only this reason. */
  withhold(reason: string): void;
}

/** How a call ended, the same on every host. */
export interface Ended {
  /** Gemini and Copilot give none. `callKey` works everywhere. */
  id?: string;
  /** False if it was refused, or failed the host's check of its input. Only Claude Code's mod reports such a call. */
  ran: boolean;
  /** An error, or an exit code above zero. Codex says neither. */
  failed: boolean;
  exitCode?: number;
  interrupted: boolean;
  /** The call has returned, but its job goes on. */
  background: boolean;
  durationMs?: number;
  /** The end came from inside the host, which has work of its own to do before anyone can act on it. */
  hostGoesOn?: boolean;
  /** In the host's own shape, as it came. */
  result: unknown;
  output: Output;
}

export type AfterContext = BaseContext & FeatureExtras & { call: Call; ended: Ended };
export type FilterContext = BaseContext & FeatureExtras & { call?: Call; output: Output };

type Message = Answer<"tellModel" | "tellUser">;
// biome-ignore lint/suspicious/noConfusingVoidType: a handler with no return statement must fit
export type AfterReply = Message | readonly (Message | undefined)[] | undefined | void;

/** What a feature with an `after` or a `filter` needs. Where Claude Code's mod is loaded, they start no process. */
export const callEnds = (deadlineMs?: number): Need[] => [
  { event: "PostToolUse", deadlineMs },
  { event: "PostToolUseFailure", deadlineMs },
];
