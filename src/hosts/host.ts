import type { EventName, HookEvent, ToolFields } from "../contract/events.ts";
import type { Outcome } from "../contract/outcome.ts";
import type { Env } from "../lib/dirs.ts";
import type { Call } from "../sdk/call.ts";
import type { Ended } from "../sdk/ended.ts";
import type { Check, FailedCall, SessionFiles } from "../sdk/feature.ts";
import type { Session } from "../sdk/hook.ts";
import type { HostName } from "./facts.ts";
import type { HostOutput } from "./output.ts";
import type { Edit } from "./overwrite.ts";
import type { SettingsScope } from "./paths.ts";

export type Payload = Record<string, unknown>;

/** An event in the contract's terms. */
export interface Incoming {
  event: HookEvent;
  session: Session;
  /** The folder that the session began in, where the host says. `cwd` follows the agent. */
  startedIn?: string;
  /** Set if the event is the end of a call. */
  ended?: Ended;
  /** What the model is about to get. `encode` sends its replacement. */
  output?: HostOutput;
  /** The host fired no such event, so only the way back sees it. */
  wayBackOnly?: true;
  /** Normalises one of this host's tool calls. Throws if a known tool's input lacks what names its target. */
  toCall(tool: ToolFields): Call;
}

/** One event to register, with the needs of all features merged. */
export interface Subscription {
  event: EventName;
  /** Absent for every tool. */
  tools?: readonly string[];
  timeoutSeconds: number;
  /** True if no config asked for this event, so a host may skip registering it. */
  dispensable?: boolean;
  /** A feature that needs it is `hostHookOnly`. */
  hostHookOnly?: boolean;
}

/** How to register with one host, read its events and answer them. */
export interface Host {
  name: HostName;
  title: string;
  program: string;
  /** Its own name for each event that it has. Several of ours may share one. */
  events: Partial<Record<EventName, string>>;
  /** The host can turn an `ask` into a prompt, and never hangs or passes on one. */
  canAsk: boolean;
  /** Which outputs it lets us replace, at best. */
  replaces: NonNullable<Session["replaces"]>;
  /** What masking does not reach, as a sentence. */
  outputLimit?: string;
  /** Written from the host's docs, and never run. */
  untested?: true;

  /** Recognises its own payloads, which can arrive through a Claude Code entry. */
  claims?(payload: Payload, env: Env): boolean;
  /** True if the host has entries of its own here, so those that it borrows from Claude Code have nothing to do. */
  hasOwnEntries?(payload: Payload, env: Env): boolean;
  /** Undefined for an event that is none of ours. `hint` is the event that the hook was registered for. */
  decode(payload: Payload, env: Env, hint?: string, route?: string): Incoming | undefined;
  /** The text for stdout, empty when there is nothing to say. */
  encode(outcome: Outcome, incoming: Incoming): string;
  /** The calls in the model's reply that holds this one, where they can be found. */
  callsBeside?(call: string, event: HookEvent): Promise<ToolFields[] | undefined>;
  lastFailedCall?(event: HookEvent): Promise<FailedCall | undefined>;
  /** Edits the copies of outputs that are costly to search. It is called only where a secret has turned up. */
  editRecords?(session: SessionFiles, env: Env, edit: Edit): Promise<void>;
  /** Edits the files that can hold a secret though no output did: those of jobs, of subagents and of edits' diffs. */
  editFiles?(session: SessionFiles, env: Env, edit: Edit): Promise<void>;
  /** Arranges for a failing command's output to be filtered, where no hook can replace it. */
  trapFailures?(incoming: Incoming, env: Env): Promise<void>;
  /** A payload that announces a shell command, to try the registration with. */
  sample(command: string, cwd: string, session: string): Payload;

  settingsFile(scope: SettingsScope, env: Env, root: string): string;
  /** Its settings may hold comments. */
  comments?: true;
  /** What a new settings file starts as, where that is not `{}`. */
  emptySettings?: string;
  /** The entries to add under `hooks`, by the host's own event names. `handlerFor` gives the way in for one of them. */
  entries(
    subscriptions: readonly Subscription[],
    handlerFor: (hostEvent: string) => Payload,
  ): Record<string, unknown[]>;
  /** How long the host waits for a handler of its settings. */
  timeoutMs(handler: Payload): number;
  /** What the person must still approve in the host before it runs our entries. */
  approval?(scope: SettingsScope): string | undefined;
  /** Whether the person has approved our entries, where that can be read. */
  checkApproval?(scope: SettingsScope, env: Env, root: string): Promise<Check | undefined>;
}
