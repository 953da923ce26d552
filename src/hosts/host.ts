import type { EventName, HookEvent, ToolFields } from "../contract/events.ts";
import type { Outcome } from "../contract/outcome.ts";
import type { Call } from "../sdk/call.ts";
import type { Session } from "../sdk/hook.ts";
import type { Env } from "../system/dirs.ts";

/** An event in the contract's terms. */
export interface Incoming {
  event: HookEvent;
  session: Session;
  /** Normalises one of this host's tool calls. Throws if a known tool's input lacks what names its target. */
  toCall(tool: ToolFields): Call;
}

/** One event to register, with the needs of all features merged. */
export interface Subscription {
  event: EventName;
  /** Absent for every tool. */
  tools?: readonly string[];
  timeoutSeconds: number;
}

export type SettingsScope = "user" | "project";

/** All that knows one host from another. */
export interface Host {
  name: string;
  title: string;
  /** Undefined for an event that we don't know, or must leave to another registration. `hint` is the registered event. */
  decode(payload: Record<string, unknown>, env: Env, hint?: string): Incoming | undefined;
  /** The text for stdout, empty when there is nothing to say. */
  encode(outcome: Outcome, incoming: Incoming): string;
  settingsFile(scope: SettingsScope, env: Env, root: string): string;
  /** The entries to add under `hooks`, by the host's own event names. `handlerFor` gives the way in for one of them. */
  entries(
    subscriptions: readonly Subscription[],
    handlerFor: (hostEvent: string) => Record<string, unknown>,
  ): Record<string, unknown[]>;
}
