import type { z } from "zod";
import type { Env } from "../../lib/dirs.ts";
import { attempt } from "../../lib/errors.ts";
import type { Action, Message } from "./notice.ts";

type Settings<Fields extends z.ZodRawShape> = z.output<z.ZodObject<Fields>>;

/** Handed to a channel and not imported by it: every hook's process loads the channels, and few need zod. */
export interface SchemaTools {
  z: typeof z;
  /** The field that holds the channel's address. It is checked by `addressFault`, unless it has a variable in it. */
  address(description: string): z.ZodString;
}

export interface SendTools {
  /** The channel's `variables`, as the session had them. */
  env: Env;
  timeoutMs: number;
  /** Rejects unless the server accepts it. */
  postJson(url: URL | string, value: unknown, headers?: Record<string, string>): Promise<void>;
}

export interface ChannelDefinition<Fields extends z.ZodRawShape = z.ZodRawShape> {
  /** The field that marks an entry of `notify` as this channel's. */
  key: string;
  /** The entry's fields, besides `on`, `quiet`, `timezone` and `approver`. */
  schema(tools: SchemaTools): Fields;
  /** The URL that it sends to. A channel with none can be written as its bare key. */
  address?(settings: Settings<Fields>): string;
  /** What is wrong with an address, without repeating it, as it may be a secret. By default, `httpFault`. */
  addressFault?(address: string): string | undefined;
  /** What tells two entries with one address apart. Not a token, so that what is queued goes out with a new one. */
  identity?(settings: Settings<Fields>): { recipients?: string; headers?: object | null };
  /** Whom the address itself names, if that is one person. */
  person?(settings: Settings<Fields>): string | undefined;
  /** For a service that limits the messages of a day. `remaining` is absent where it does not say. */
  allowance?(settings: Settings<Fields>): Promise<{ limit: number; remaining?: number }>;
  /** The variables of the session's environment that sending needs. */
  variables?: readonly string[];
  /** Rejects with the reason, and is then called again later with the same `id`. Import heavy modules in here. */
  send(settings: Settings<Fields>, message: Message & { id: string }, tools: SendTools): Promise<void>;
}

export type SettingsOf<Definition> = Definition extends ChannelDefinition<infer Fields> ? Settings<Fields> : never;

export const defineChannel = <Fields extends z.ZodRawShape>(
  definition: ChannelDefinition<Fields>,
): ChannelDefinition<Fields> => definition;

export const httpFault = (address: string): string | undefined =>
  /^https?:$/.test(attempt(() => new URL(address).protocol) ?? "")
    ? undefined
    : "give a whole URL, starting with https:// or http://";

export const escapeMarkup = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export const linksOf = ({ link, actions = [] }: Message): Action[] => [
  ...actions,
  ...(link ? [{ label: "Open", url: link }] : []),
];
