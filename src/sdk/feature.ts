import type { Policy } from "../config/policy.ts";
import type { Project } from "../config/project.ts";
import type { Config } from "../config/types.ts";
import type { EventName, HookEvent } from "../contract/events.ts";
import type { Outcome } from "../contract/outcome.ts";
import type { Dirs, Env } from "../lib/dirs.ts";
import type { StateFile } from "../store/state-files.ts";
import type { Call } from "./call.ts";
import type { AfterContext, AfterReply, FilterContext } from "./ended.ts";
import type { Context, Handlers, Hook } from "./hook.ts";

/** The session id of the events that `init` and `doctor` fire. They are judged, but no watcher sees them. */
export const probeSession = "tenterhook-probe";

/** What tells where a host keeps a session's files. */
export type SessionFiles = Pick<HookEvent, "session_id" | "transcript_path">;

/** One user, in one project, under the policy in force there. */
export interface Workspace {
  cwd: string;
  env: Env;
  dirs: Dirs;
  project: Project;
  policy: Policy;
  config: Config;
}

export interface FailedCall {
  at: number;
  /** The command, or the tool and its file. */
  what: string;
  output: string;
}

/** What a built-in feature gets beyond a user's hook. */
export interface FeatureExtras extends Workspace {
  /** True in the daemon, where work may go on after the answer. In a hook's own process, the host would wait for it. */
  resident: boolean;
  /** Have the PostToolBatch that ends the current batch delivered. See `Need.onRequest`. */
  requestBatch(): void;
  /** The batch that this call is in, if the host has a record of it. It can take a second. */
  callsInBatch(): Promise<Call[] | undefined>;
  /** The session's latest tool call that failed, if the host has a record of it. */
  lastFailedCall(): Promise<FailedCall | undefined>;
  /**
   * Edits the copies of outputs that the host wrote before any hook was asked, in this session or in another of the same
   * host. `edit` must keep the number of lines.
   */
  editRecords(edit: (text: string) => Promise<string>, of?: SessionFiles): Promise<void>;
  /** The same for the files that can hold a secret though no output did, such as those of jobs. */
  editFiles(edit: (text: string) => Promise<string>, of?: SessionFiles): Promise<void>;
  /** Has a failing command's output filtered where no hook can replace it. Call it at SessionStart, and before a command. */
  trapFailures(): Promise<void>;
  /** Whether the host sends this event, going by its settings. */
  isRegistered(event: EventName): Promise<boolean>;
  /** How long the host will really wait for this event, going by its settings. */
  hostTimeoutMs(): Promise<number>;
  /** True the first time in a session that it is called with this key. Needs no database. */
  firstTime(key: string): boolean;
}

export type FeatureContext<E extends EventName> = Context<E> & FeatureExtras;

/** An event that must be registered with the host. */
export interface Need {
  event: EventName;
  /** Only for these tools, by Claude Code's names. */
  tools?: readonly string[];
  /** How long a handler may take here. It is the handler's deadline, and the host's timeout is set above it. */
  deadlineMs?: number;
  /** For PostToolBatch: only after `requestBatch()`. Other batches then cost no round trip. */
  onRequest?: boolean;
  /** True if no config asked for this event. Claude Code then skips it, as it would add a hook to every call. */
  dispensable?: boolean;
}

/** The result of one of `doctor`'s checks. */
export interface Check {
  name: string;
  status: "ok" | "warning" | "error";
  message: string;
  fix?: string;
}

/** Background work for the daemon. It runs at the daemon's start, and never twice at once. */
export interface PeriodicTask {
  name: string;
  everyMs: number;
  /** Resolve to `"busy"` to keep an idle daemon alive. */
  run(dirs: Dirs): Promise<unknown>;
}

/** A hook that ships with Tenterhook. */
export interface Feature extends Hook<FeatureExtras> {
  /**
   * The events to register under a policy; by default, all that have a handler or a watcher.
   * Handlers run for any event that arrives, needed or not.
   */
  needs?(policy: Policy, dirs: Dirs): readonly Need[];
  /** Awaited before `needs` is read for a registration, for a feature that must load something to know them. */
  prepare?(policy: Policy, dirs: Dirs): Promise<void>;
  /** Runs after every `on`, unless one refused. A decision given here takes the place of the asks so far. */
  settle?: Handlers<FeatureExtras & { outcome: Outcome }>;
  /** Claude Code's mod must not carry PreToolUse for it: a mod gets fewer fields, and cannot park a call or wait for hours. */
  hostHookOnly?: true;
  /** A call has ended: once a call, success or failure, in every host. It needs `callEnds()`. */
  after?(context: AfterContext): AfterReply | Promise<AfterReply>;
  /**
   * Text is on its way to the model: a call's output, a mentioned file, a job's notice, a hook's own words. It needs
   * `callEnds()`. If it throws or misses its deadline, the text is withheld.
   */
  filter?(context: FilterContext): AfterReply | Promise<AfterReply>;
  /** Named queries that a command or the relay can send to the daemon. Text in, text out. */
  queries?: Record<string, (input: string, workspace: Workspace) => string | Promise<string>>;
  periodic?: readonly PeriodicTask[];
  /** Each path that it keeps in the state folder. Retention and `erase` follow these. */
  stateFiles?: readonly StateFile[];
  /** The checks that `doctor` runs for this feature. */
  health?(workspace: Workspace): Promise<Check[]>;
}

export const defineFeature = (feature: Feature): Feature => feature;
