import { rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Dirs, Env } from "../../lib/dirs.ts";
import { listFolder, statOf, writeAtomic } from "../../lib/fs/files.ts";
import { logFailure } from "../../lib/log.ts";
import { isRecord } from "../../lib/text/text.ts";
import { readStored, type Stored } from "../../store/json.ts";
import { openTables } from "../../store/tables.ts";
import { type Channel, type Destination, destinationsOf } from "./channel.ts";
import { deliver, enqueue, wanting } from "./deliver.ts";
import type { Notice } from "./notice.ts";
import { outboxTables, sweepOutbox, waitingChannels } from "./table.ts";

/**
 * The sender has neither the session's environment nor its project. So each destination with something queued is kept
 * here, owner-only and apart from the database, until that is sent.
 */
const keptIn = (dirs: Dirs): string => join(dirs.state, "channels");

/** A destination is written before its row, and must not be cleared away between the two. */
const graceMs = 10_000;

const storedDestination: Stored<Destination> = v.object({
  id: v.string(),
  label: v.string(),
  channel: v.custom<Channel>(isRecord),
  env: v.record(v.string(), v.optional(v.string())),
});

interface Sender {
  dirs: Dirs;
  env: Env;
  config: { notify?: Channel[] };
  /** In the daemon, sending starts at once. Otherwise the daemon finds the notice within a second. */
  resident?: boolean;
}

/** Queues a notice for the configured channels. It never waits for the network. */
export async function notify({ dirs, env, config, resident }: Sender, notice: Notice): Promise<void> {
  const destinations = wanting(destinationsOf(config.notify, env).destinations, notice);
  if (!destinations.length) return;
  for (const destination of destinations) {
    writeAtomic(join(keptIn(dirs), `${destination.id}.json`), JSON.stringify(destination));
  }
  await enqueue(await openTables(dirs, outboxTables), destinations, notice);
  if (resident) void flush(dirs).catch(logFailure(dirs, "notify"));
}

/** Sends what is due on this machine. Resolves to whether anything is left for later. */
export async function flush(dirs: Dirs): Promise<boolean> {
  const names = listFolder(keptIn(dirs)).filter((name) => name.endsWith(".json"));
  if (!names.length) return false;
  const db = await openTables(dirs, outboxTables);
  await deliver(
    db,
    names.flatMap((name) => readStored(storedDestination, join(keptIn(dirs), name)) ?? []),
  );
  const waiting = (await waitingChannels(db)).map((id) => `${id}.json`);
  const finished = names
    .filter((name) => !waiting.includes(name))
    .map((name) => join(keptIn(dirs), name))
    .filter((file) => Math.abs(Date.now() - (statOf(file)?.mtimeMs ?? 0)) > graceMs);
  for (const file of finished) rmSync(file, { force: true });
  if (finished.length) await sweepOutbox(db);
  return names.some((name) => waiting.includes(name));
}
