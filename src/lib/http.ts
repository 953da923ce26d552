// The one HTTP client. It follows no redirect, which would take a token elsewhere, and is built on `node:http`
// because `fetch` is slow to load and would cost the daemon a third more memory.
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { Failure } from "./errors.ts";
import { withTimeout } from "./timeout.ts";

export interface HttpOptions {
  headers?: Record<string, string>;
  /** JSON text. Makes the request a POST. */
  body?: string;
  /** For the whole exchange, the response's body included. None by default. */
  timeoutMs?: number;
  /** How long the server may send nothing. */
  idleMs?: number;
  signal?: AbortSignal;
}

export interface HttpResponse {
  ok: boolean;
  status: number;
  body: string;
}

/** A server's answer that is no success. */
export class StatusFailure extends Failure {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Hands the response to `read` as a stream, and drops whatever that leaves unread. */
export function streamRequest<T>(
  address: URL | string,
  { headers, body, timeoutMs = Number.POSITIVE_INFINITY, idleMs, signal: outer }: HttpOptions,
  read: (response: IncomingMessage) => T | Promise<T>,
): Promise<T> {
  return withTimeout(timeoutMs, outer, async (signal) => {
    const url = new URL(address);
    const client = await (url.protocol === "https:" ? import("node:https") : import("node:http"));
    const json = body === undefined ? {} : { "content-type": "application/json" };
    const sent = client.request(url, {
      method: body === undefined ? "GET" : "POST",
      headers: { "user-agent": "tenterhook", ...json, ...headers },
      signal,
    });
    if (idleMs) sent.setTimeout(idleMs, () => sent.destroy(new Error("no answer in time")));
    let response: IncomingMessage | undefined;
    try {
      response = await new Promise<IncomingMessage>((resolve, reject) => {
        sent.on("response", resolve).on("error", reject).end(body);
      });
      return await read(response);
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      if (!response?.readableEnded) sent.destroy();
    }
  });
}

/** Rejects only if no whole response came. Any status resolves. */
export const request = (url: URL | string, options: HttpOptions = {}): Promise<HttpResponse> =>
  streamRequest(url, options, async (response) => {
    const status = response.statusCode ?? 0;
    return { ok: status >= 200 && status < 300, status, body: await text(response) };
  });
