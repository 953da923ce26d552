import type { Env } from "../../lib/dirs.ts";
import { attempt, Failure } from "../../lib/errors.ts";
import { shortHash } from "../../lib/hash.ts";
import type { NoticeKind } from "./notice.ts";

/** One entry of `notify` in the config. */
export type Channel = {
  on?: NoticeKind[];
  /** Such as `22:00-07:00`. */
  quiet?: string;
  timezone?: string;
} & (
  | { desktop: true }
  | { ntfy: string; token?: string }
  | { slack: string }
  | { webhook: string; headers?: Record<string, string> }
  | { email: string; smtp: string; from?: string; user?: string; password?: string }
);

/** A channel with its variables filled in: all that it takes to send. */
export interface Destination {
  id: string;
  /** For people to read. It holds no secret. */
  label: string;
  channel: Channel;
  /** What a desktop's notifier needs of the session's environment. */
  env: Env;
}

const desktopVariables = ["PATH", "HOME", "DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"];

export const variablePattern = /\$(?:\$|\{(\w+)\}|([A-Z_][A-Z\d_]*)\b)/g;

function filledIn(channel: Channel, env: Env): Channel {
  const fill = (_: string, braced?: string, bare?: string): string => {
    const name = braced ?? bare;
    const value = name === undefined ? "$" : env[name]?.trim();
    if (!value) throw new Failure(`$${name} is not set`);
    return value;
  };
  return JSON.parse(JSON.stringify(channel), (_, value) =>
    typeof value === "string" ? value.replace(variablePattern, fill) : value,
  );
}

function addressOf(channel: Channel): { kind: string; address: string } {
  if ("ntfy" in channel) return { kind: "ntfy", address: channel.ntfy };
  if ("slack" in channel) return { kind: "slack", address: channel.slack };
  if ("webhook" in channel) return { kind: "webhook", address: channel.webhook };
  return "email" in channel ? { kind: "email", address: channel.smtp } : { kind: "desktop", address: "" };
}

/** What is wrong with the address of a channel of this kind, if anything. It does not repeat the address, which may be a secret. */
export function addressFault(kind: string, address: string): string | undefined {
  const url = attempt(() => new URL(address));
  if (kind === "email") {
    return /^smtps?:$/.test(url?.protocol ?? "") && url?.hostname
      ? undefined
      : "give a URL like smtp://mail.example.com:587";
  }
  if (!url || !/^https?:$/.test(url.protocol)) return "give a whole URL, starting with https:// or http://";
  const lacksTopic = kind === "ntfy" && !/\/[\w-]{1,64}\/?$/.test(url.pathname);
  return lacksTopic ? "the URL must end in a topic of letters, digits, - and _" : undefined;
}

function destinationOf(written: Channel, env: Env): Destination {
  const channel = filledIn(written, env);
  const { kind, address } = addressOf(channel);
  if ("desktop" in channel) {
    const needed = Object.fromEntries(desktopVariables.map((name) => [name, env[name]]));
    return { id: kind, label: kind, channel, env: needed };
  }
  const fault = addressFault(kind, address);
  if (fault) throw new Failure(fault);
  // Not of the token, so that what is queued goes out with a new one.
  const identity = [kind, address, "email" in channel && channel.email, "webhook" in channel && channel.headers];
  return { id: shortHash(JSON.stringify(identity)), label: `${kind} at ${new URL(address).host}`, channel, env: {} };
}

/** The channels that can be used with this environment, and a sentence for each of the others. */
export function destinationsOf(
  channels: readonly Channel[] | undefined,
  env: Env,
): { destinations: Destination[]; problems: string[] } {
  const destinations: Destination[] = [];
  const problems: string[] = [];
  for (const channel of channels ?? []) {
    try {
      destinations.push(destinationOf(channel, env));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      problems.push(`Notifications by ${addressOf(channel).kind} are off: ${error.message}.`);
    }
  }
  return { destinations, problems };
}
