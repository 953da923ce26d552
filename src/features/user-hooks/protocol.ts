import type { Answer } from "../../contract/answers.ts";
import type { HookEvent } from "../../contract/events.ts";
import type { Outcome } from "../../contract/outcome.ts";
import type { Dirs, Env } from "../../lib/dirs.ts";
import type { Call } from "../../sdk/call.ts";
import type { HookInfo, Phase } from "../../sdk/definition.ts";
import type { Session } from "../../sdk/hook.ts";

/** An event as it crosses to a runner. A shell call goes without its analysis, which is made there on first use. */
export interface SerializedEvent {
  phase: Phase;
  event: HookEvent;
  session: Session;
  call?: Call;
  calls?: Call[];
  outcome?: Outcome;
  cwd: string;
  root: string;
  env: Env;
  dirs: Dirs;
}

/** What came of one file: a description if the request had no payload, else answers; or a failure. */
export interface HookReport {
  info?: HookInfo;
  answers?: Answer[];
  failure?: string;
}

/** Files go by their index in the set. A `cold` request asks to be told when they are loaded. */
export type RunnerRequest =
  { id: number; files: number[]; payload?: SerializedEvent; cold: boolean } | { id: number; cancel: number };

export type RunnerMessage =
  | { id: number; reports: [file: number, report: HookReport][] }
  /** The request's files are loaded, and their deadlines start. */
  | { id: number; loaded: true }
  /** A process group that `run` has started, or (negative) seen end. */
  | { group: number }
  | { bloated: true };

/**
 * A runner writes whose code has its thread to this descriptor, a file. So the culprit is known when the runner
 * hangs or dies, and can send nothing.
 */
export const markerFd = 4;

/** The marker's 32-bit fields. `file` is the index plus one, and 0 while no hook's code runs. */
export const markerFields = { file: 0, requestId: 1, turn: 2, loading: 3 } as const;
