import { codeOf, messageOf } from "../../lib/errors.ts";
import { shortHash } from "../../lib/hash.ts";
import { maskSecrets } from "../../lib/secrets/mask.ts";
import { clip, oneLine } from "../../lib/text/text.ts";
import type { Destination } from "./channel.ts";
import { sendDesktop } from "./channels/desktop.ts";
import { sendNtfy, sendSlack, sendWebhook } from "./channels/http.ts";
import { fitToSend, type Message, type Notice } from "./notice.ts";
import { isQuiet } from "./quiet.ts";
import { addRow, claimRow, markFailed, markSent, type Outbox, waitingChannels } from "./table.ts";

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

/** Sends at once, past the outbox. Rejects with a reason that is safe to store and show. */
export async function send({ channel, env }: Destination, message: Message & { id: string }): Promise<void> {
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    if ("ntfy" in channel) await sendNtfy(channel, message, signal);
    else if ("slack" in channel) await sendSlack(channel, message, signal);
    else if ("webhook" in channel) await sendWebhook(channel, message, signal);
    else if ("email" in channel) await (await import("./channels/email.ts")).sendEmail(channel, message, timeoutMs);
    else await sendDesktop(env, message, timeoutMs);
  } catch (error) {
    // A host with two addresses fails with a code and no message.
    const cause = codeOf(error) === "ABORT_ERR" ? "it gave no answer in time" : messageOf(error) || codeOf(error);
    throw new Error(clip(oneLine(await maskSecrets(cause ?? "it failed")), 300));
  }
}

async function drain(db: Outbox, destination: Destination): Promise<void> {
  while (!isQuiet(destination.channel)) {
    const row = await claimRow(db, destination.id);
    if (!row) return;
    try {
      await send(destination, { id: row.id, ...JSON.parse(row.notice) });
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
