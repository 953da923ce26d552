import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Kysely } from "kysely";
import { streamRequest } from "../../lib/http.ts";
import { backoffMs } from "../../lib/retry.ts";
import type { Destination } from "../notify/api.ts";
import { redeemLink } from "./links.ts";
import type { ApprovalSchema, HeldCall } from "./table.ts";

type Db = Kysely<ApprovalSchema>;
type Ntfy = { ntfy: string; token?: string };

/** A server sends a keepalive every 45 seconds. */
const silenceMs = 120_000;

/** Where a notification's buttons post. A topic's name has 64 characters at most. */
export function replyTopic(topicUrl: string): URL {
  const url = new URL(topicUrl);
  url.pathname = url.pathname.replace(/([^/]+)\/?$/, (_, topic: string) => `${topic.slice(0, 56)}-answers`);
  return url;
}

async function listen(
  { ntfy, token }: Ntfy,
  redeem: (link: string) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const url = replyTopic(ntfy);
  url.pathname += "/json";
  // All that the server has kept, for a tap that came while nobody listened. An old one decides nothing again.
  url.searchParams.set("since", "all");
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  await streamRequest(url, { headers, signal, idleMs: silenceMs }, async (response) => {
    for await (const line of createInterface(response)) {
      const { message } = JSON.parse(line);
      if (typeof message === "string") await redeem(message);
    }
  });
}

/**
 * Gives the decisions that buttons post to the reply topics of these destinations, until the signal aborts.
 * Anyone may write there: only a token that we signed counts. Never rejects.
 */
export async function followReplies(
  db: Db,
  destinations: readonly Destination[],
  signal: AbortSignal,
  { onRuling, onError }: { onRuling?(held: HeldCall): void; onError(error: unknown): void },
): Promise<void> {
  const redeem = async (link: string): Promise<void> => {
    const ruled = await redeemLink(db, link, "ntfy button");
    if (ruled?.won) onRuling?.(ruled.held);
  };
  const follow = async (channel: Ntfy): Promise<void> => {
    for (let failures = 0; !signal.aborted; ) {
      const started = Date.now();
      await listen(channel, redeem, signal).catch((error: unknown) => signal.aborted || onError(error));
      failures = Date.now() - started > 60_000 ? 1 : failures + 1;
      await sleep(backoffMs(failures, 30_000), undefined, { signal }).catch(() => {});
    }
  };
  await Promise.all(
    destinations.map(({ channel }) => "ntfy" in channel && (channel.on?.includes("held") ?? true) && follow(channel)),
  );
}
