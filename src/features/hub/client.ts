import type { ZodType } from "zod";
import { attempt, codeOf, Failure, messageOf } from "../../lib/errors.ts";
import { request } from "../../lib/http.ts";
import { clip } from "../../lib/text/text.ts";
import type { Fields } from "../../store/tables.ts";
import type { Connection } from "./connection.ts";

/** `status` is absent when the hub gave no answer. */
export class HubFailure extends Failure {
  readonly status: number | undefined;
  /** The hub was out of reach or busy, so the same request may succeed later. */
  readonly retryable: boolean;
  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
    this.retryable = status === undefined || status >= 500 || status === 429;
  }
}

export const isRetryable = (error: unknown): boolean => error instanceof HubFailure && error.retryable;

export const isLoopback = (hostname: string): boolean => /^(localhost|127(\.\d+){3}|\[?::1\]?)$/.test(hostname);

/** The address of a hub, if a token may travel to it. */
export function hubAddress(address: string): URL {
  const url = attempt(() => new URL(address));
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash)
    throw new Failure("That is not a hub's address. Write it like https://hub.example.com, with no token in it.");
  if (url.protocol === "http:" && !isLoopback(url.hostname))
    throw new Failure(`Tokens travel only over HTTPS or to loopback, and ${url.origin} is neither.`);
  if (!url.pathname.endsWith("/")) url.pathname += "/";
  return url;
}

export interface HubRequest {
  /** Makes it a POST. */
  body?: unknown;
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** What the hub must answer. A function, so that zod is loaded only once there is an answer to check. */
export type Reply<T> = (fields: Fields) => ZodType<T>;

/** One request under `/api/`. */
export async function askHub<T>(
  { url, token }: Connection,
  path: string,
  reply: Reply<T>,
  options: HubRequest = {},
): Promise<T> {
  const { timeoutMs = 10_000, signal } = options;
  const headers = { authorization: `Bearer ${token}` };
  const target = new URL(`api/${path}`, hubAddress(url));
  const { ok, status, body } = await request(target, {
    headers,
    body: JSON.stringify(options.body),
    timeoutMs,
    signal,
  }).catch((error: unknown) => {
    throw new HubFailure(`The hub at ${url} cannot be reached: ${messageOf(error) || codeOf(error)}.`);
  });
  const answer = attempt(() => JSON.parse(body));
  const read = ok ? reply(await import("../../store/fields.ts")).safeParse(answer) : undefined;
  if (read?.success) return read.data;
  if (typeof answer?.error === "string") throw new HubFailure(`${url}: ${clip(answer.error, 500)}`, status);
  throw new HubFailure(`${url} answered with status ${status}, and not as a Tenterhook hub does.`);
}

/** A path with the values that are set as its query. */
export function withQuery(path: string, values: object): string {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return `${path}?${new URLSearchParams(given)}`;
}
