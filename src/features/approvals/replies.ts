import type { IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Kysely } from "kysely";
import { Failure, messageOf } from "../../lib/errors.ts";
import { randomHex } from "../../lib/hash.ts";
import { request, StatusFailure, streamRequest } from "../../lib/http.ts";
import { backoffMs } from "../../lib/retry.ts";
import type { Check } from "../../sdk/feature.ts";
import { type Destination, retryForbidden } from "../notify/api.ts";
import { redeemLink } from "./links.ts";
import type { ApprovalSchema, HeldCall } from "./table.ts";

type Db = Kysely<ApprovalSchema>;
type Ntfy = { ntfy: string; token?: string };
type WithButtons = Destination & { channel: Ntfy };

/** A server sends a keepalive every 45 seconds. */
const silenceMs = 120_000;

/** Where a notification's buttons post. A topic's name has 64 characters at most. */
export function replyTopic(topicUrl: string): URL {
  const url = new URL(topicUrl);
  url.pathname = url.pathname.replace(/([^/]+)\/?$/, (_, topic: string) => `${topic.slice(0, 56)}-answers`);
  return url;
}

/** The server does not let us read the reply topic, so no tap will arrive until its access is changed. */
export class RepliesLocked extends StatusFailure {}

const withButtons = (destinations: readonly Destination[]): WithButtons[] =>
  destinations.filter(
    (destination): destination is WithButtons =>
      "ntfy" in destination.channel && (destination.channel.on?.includes("held") ?? true),
  );

/** Hands over each message that the server has kept, and unless `once`, each that follows. */
async function readReplies(
  { ntfy, token }: Ntfy,
  take: (message: string) => unknown,
  { signal, once }: { signal?: AbortSignal; once?: boolean },
): Promise<void> {
  const url = replyTopic(ntfy);
  url.pathname += "/json";
  // A tap may have come while nobody listened. An old one decides nothing again.
  url.searchParams.set("since", "all");
  if (once) url.searchParams.set("poll", "1");
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  const read = async (response: IncomingMessage): Promise<void> => {
    const { statusCode = 0 } = response;
    if (statusCode === 401 || statusCode === 403)
      throw new RepliesLocked(
        statusCode,
        `ntfy answers ${statusCode} to the reader of the reply topic, so no tap can arrive`,
      );
    if (statusCode >= 300) throw new Failure(`ntfy answers ${statusCode} to the reader of the reply topic`);
    for await (const line of createInterface(response)) {
      const { message } = JSON.parse(line);
      if (typeof message === "string") await take(message);
    }
  };
  await retryForbidden(() => streamRequest(url, { headers, signal, idleMs: once ? 10_000 : silenceMs }, read));
}

interface ReplyListeners {
  onRuling?(held: HeldCall): void;
  onError(error: unknown, destination: Destination): unknown;
}

/**
 * Gives the decisions that buttons post to the reply topics of these destinations, until the signal aborts.
 * Anyone may write there: only a token that we signed counts. Never rejects.
 */
export async function followReplies(
  db: Db,
  destinations: readonly Destination[],
  signal: AbortSignal,
  { onRuling, onError }: ReplyListeners,
): Promise<void> {
  const redeem = (link: string): Promise<unknown> => redeemLink(db, link, "ntfy button", onRuling);
  const follow = async (destination: WithButtons): Promise<void> => {
    for (let failures = 0; !signal.aborted; ) {
      const started = Date.now();
      await readReplies(destination.channel, redeem, { signal }).catch(
        (error: unknown) => signal.aborted || void onError(error, destination),
      );
      failures = Date.now() - started > 60_000 ? 1 : failures + 1;
      await sleep(backoffMs(failures, 30_000), undefined, { signal }).catch(() => {});
    }
  };
  await Promise.all(withButtons(destinations).map(follow));
}

/** Posts as a button does, with no token, and looks for that among the replies. */
async function tapAndRead(channel: Ntfy): Promise<void> {
  const { origin, pathname } = replyTopic(channel.ntfy);
  const word = `test-${randomHex(8)}`;
  await retryForbidden(async () => {
    const { ok, status } = await request(`${origin}${pathname}?message=${word}`, { body: "", timeoutMs: 10_000 });
    if (!ok) throw new StatusFailure(status, `ntfy answers ${status} to a tap`);
  });
  let arrived = false;
  for (let tries = 0; !arrived; tries++) {
    if (tries === 10) throw new Failure("ntfy took a tap, and did not pass it on");
    await sleep(tries && 300);
    const look = (message: string): void => {
      arrived ||= message === word;
    };
    await readReplies(channel, look, { once: true });
  }
}

/** Whether taps on ntfy's buttons can reach this machine. Only with `tap` is anything sent. */
export function checkButtons(destinations: readonly Destination[], { tap = false } = {}): Promise<Check[]> {
  const check = async ({ label, channel }: WithButtons): Promise<Check> => {
    const name = `buttons of ${label}`;
    try {
      await (tap ? tapAndRead(channel) : readReplies(channel, () => {}, { once: true }));
      return { name, status: "ok", message: tap ? "A tap came back." : "The reply topic can be read." };
    } catch (error) {
      const fix =
        "A locked server needs `ntfy access everyone TOPIC-answers write-only`, and " +
        "`ntfy access USER TOPIC-answers read-only` for the user of the channel's token.";
      return { name, status: "error", message: `The buttons do not work: ${messageOf(error)}.`, fix };
    }
  };
  return Promise.all(withButtons(destinations).map(check));
}
