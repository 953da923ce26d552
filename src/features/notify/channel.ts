import type { Env } from "../../lib/dirs.ts";
import { Failure } from "../../lib/errors.ts";
import { shortHash } from "../../lib/hash.ts";
import * as channels from "./channels/index.ts";
import { type ChannelDefinition, httpFault, type SettingsOf } from "./define-channel.ts";
import type { NoticeKind } from "./notice.ts";

/** One entry of `notify` in the config. */
export type Channel = {
  on?: NoticeKind[];
  /** Such as `22:00-07:00`. */
  quiet?: string;
  timezone?: string;
  /** The one person who reads this channel. */
  approver?: string;
} & SettingsOf<(typeof channels)[keyof typeof channels]>;

export const channelDefinitions = Object.values(channels) as readonly ChannelDefinition[];

export function definitionOf(channel: Channel): ChannelDefinition {
  const definition = channelDefinitions.find(({ key }) => key in channel);
  if (!definition) throw new Failure("this version does not know the channel");
  return definition;
}

/** A channel with its variables filled in: all that it takes to send. */
export interface Destination {
  id: string;
  /** For people to read. It holds no secret. */
  label: string;
  channel: Channel;
  /** What the channel needs of the session's environment. */
  env: Env;
}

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

function destinationOf(written: Channel, sessionEnv: Env): Destination {
  const channel = filledIn(written, sessionEnv);
  const { key, address: addressOf, addressFault = httpFault, identity, variables = [] } = definitionOf(channel);
  const env = Object.fromEntries(variables.map((name) => [name, sessionEnv[name]]));
  if (!addressOf) return { id: key, label: key, channel, env };
  const address = addressOf(channel);
  const fault = addressFault(address);
  if (fault) throw new Failure(fault);
  // Queued rows name their destination by this id, so its form is fixed.
  const { recipients = false, headers = false } = identity?.(channel) ?? {};
  const id = shortHash(JSON.stringify([key, address, recipients, headers]));
  return { id, label: `${key} at ${new URL(address).host}`, channel, env };
}

/** The channels that can be used with this environment, and a sentence for each of the others. */
export function destinationsOf(
  written: readonly Channel[] | undefined,
  env: Env,
): { destinations: Destination[]; problems: string[] } {
  const destinations: Destination[] = [];
  const problems: string[] = [];
  for (const channel of written ?? []) {
    try {
      destinations.push(destinationOf(channel, env));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      problems.push(`Notifications by ${definitionOf(channel).key} are off: ${error.message}.`);
    }
  }
  return { destinations, problems };
}
