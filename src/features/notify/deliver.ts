import * as v from "valibot";
import { codeOf, messageOf } from "../../lib/errors.ts";
import { shortHash } from "../../lib/hash.ts";
import { StatusFailure, streamRequest } from "../../lib/http.ts";
import { redact } from "../../lib/secrets/redact.ts";
import { oneLine } from "../../lib/text/text.ts";
import { parseStored, type Stored, word } from "../../store/json.ts";
import { type Destination, definitionOf } from "./channel.ts";
import { fitToSend, type Message, type Notice } from "./notice.ts";
import { isQuiet } from "./quiet.ts";
import {
  addRow,
  claimRow,
  countSent,
  markDropped,
  markFailed,
  markSent,
  type Outbox,
  waitingChannels,
} from "./table.ts";

const timeoutMs = 10_000;
const lifeMs = 3 * 86_400_000;

export const wanting = (destinations: readonly Destination[], { kind }: Message): Destination[] =>
  destinations.filter(({ channel }) => channel.on?.includes(kind) ?? true);

/** Queues a notice for each destination that wants its kind. `db` may be a transaction. */
export async function enqueue(
  db: Outbox,
  destinations: readonly Destination[],
  notice: Notice,
  machine = "",
): Promise<void> {
  const { key, topic = key, expires = Date.now() + lifeMs } = notice;
  const message = JSON.stringify(await fitToSend(notice));
  for (const { id: channel } of wanting(destinations, notice)) {
    await addRow(db, { id: shortHash(`${channel}\0${key}`), machine, channel, topic, expires, notice: message });
  }
}

async function postJson(url: URL | string, value: unknown, headers?: Record<string, string>): Promise<void> {
  await streamRequest(url, { headers, body: JSON.stringify(value), timeoutMs }, ({ statusCode = 0, statusMessage }) => {
    if (statusCode >= 300) throw new StatusFailure(statusCode, `it answered ${statusCode} ${statusMessage}`);
  });
}

/** Sends at once, past the outbox. Rejects with a reason that is safe to store and show. */
export async function send({ channel, env }: Destination, message: Message & { id: string }): Promise<void> {
  try {
    await definitionOf(channel).send(channel, message, { env, timeoutMs, postJson });
  } catch (error) {
    // A host with two addresses fails with a code and no message.
    throw new Error(await redact(messageOf(error) || codeOf(error) || "it failed", 300, oneLine));
  }
}

const storedMessage: Stored<Message> = v.object({
  kind: word<Message["kind"]>(),
  title: v.string(),
  body: v.string(),
  link: v.optional(v.string()),
  actions: v.optional(v.array(v.object({ label: v.string(), url: v.string() }))),
});

/** The share of a day's allowance that each kind must leave for more urgent ones. */
const reserved = { waiting: 0.4, done: 0.4, "not-verified": 0.4, result: 0.2, held: 0, secret: 0 };

async function hasRoomFor(db: Outbox, { id, channel }: Destination, { kind }: Message): Promise<boolean> {
  const allowance = reserved[kind] && (await definitionOf(channel).allowance?.(channel));
  if (!allowance) return true;
  const { limit, remaining = limit - (await countSent(db, id, Date.now() - 86_400_000)) } = allowance;
  return remaining > limit * reserved[kind];
}

async function drain(db: Outbox, destination: Destination): Promise<void> {
  while (!isQuiet(destination.channel)) {
    const row = await claimRow(db, destination.id);
    if (!row) return;
    try {
      const message = parseStored(storedMessage, row.notice);
      if (!message) throw new Error("the queued notice is damaged");
      if (!(await hasRoomFor(db, destination, message))) {
        await markDropped(db, row, "routine ones are dropped, to keep the rest of today's allowance for held calls");
        continue;
      }
      await send(destination, { id: row.id, ...message });
    } catch (error) {
      return markFailed(db, row, messageOf(error));
    }
    await markSent(db, row);
  }
}

/** Sends what is due for these destinations, side by side. Any number of processes may do so at once. */
export async function deliver(db: Outbox, destinations: readonly Destination[]): Promise<void> {
  const waiting = await waitingChannels(db);
  await Promise.all(destinations.filter(({ id }) => waiting.includes(id)).map((destination) => drain(db, destination)));
}
