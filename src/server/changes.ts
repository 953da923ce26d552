import { sql } from "kysely";
import type { HubDb } from "./db/hub.ts";
import { listen } from "./db/postgres.ts";

/** `held` and an id for a held call, `order` and an id for a run, or `events` for anything else. With no topic, anything may have changed. */
export type Topic = `held ${string}` | `order ${string}` | "events";

/** A hint to look at the store again. The store alone is the truth, so a lost hint only delays. */
export interface Changes {
  announce(topic: Topic): void;
  /** Returns the way to stop. */
  subscribe(listener: (topic?: Topic) => void): () => void;
}

const channel = "tenterhook";
const pollMs = 100;
const eventsEveryMs = 500;

/** Tells this process of writes by itself, by other replicas (LISTEN/NOTIFY) and by other users of a SQLite file. */
export function watchChanges(db: HubDb, postgres: string | undefined, signal: AbortSignal): Changes {
  const listeners = new Set<(topic?: Topic) => void>();
  const tell = (topic?: string): void => {
    for (const listener of listeners) listener(topic as Topic | undefined);
  };

  if (postgres) listen(postgres, channel, tell, signal);
  else {
    let seen: number | undefined;
    const look = async (): Promise<void> => {
      const { rows } = await sql<{ data_version: number }>`pragma data_version`.execute(db);
      if (seen !== rows[0]?.data_version) tell();
      seen = rows[0]?.data_version;
    };
    const timer = setInterval(() => listeners.size && look().catch(() => {}), pollMs);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  const send = (topic: Topic): void => {
    tell(topic);
    if (postgres) sql`select pg_notify(${channel}, ${topic})`.execute(db).catch(() => {});
  };
  let due = false;
  const sendEvents = (): void => {
    due = false;
    send("events");
  };
  return {
    announce(topic) {
      if (topic !== "events") return send(topic);
      if (!due) setTimeout(sendEvents, eventsEveryMs).unref();
      due = true;
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}

/** A waiter looks again this often, in case a hint was lost with its replica. */
const lookAgainMs = 2000;

/** Reads until `isDone` holds for what was read, `seconds` have passed or a signal aborts. */
export async function longPoll<T>(
  changes: Changes,
  { topic, seconds, signals }: { topic: Topic; seconds: number; signals: AbortSignal[] },
  read: () => Promise<T>,
  isDone: (value: T) => boolean,
): Promise<T> {
  const until = Date.now() + seconds * 1000;
  for (;;) {
    const changed = nextChange(changes, topic, Math.min(lookAgainMs, until - Date.now()), signals);
    const value = await read();
    if (isDone(value) || Date.now() >= until || signals.some(({ aborted }) => aborted)) return value;
    await changed;
  }
}

/** Resolves at the next hint about `topic`, after `ms`, or when a signal aborts. Call it before reading the store. */
function nextChange(changes: Changes, topic: Topic, ms: number, signals: AbortSignal[]): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      unsubscribe();
      for (const signal of signals) signal.removeEventListener("abort", done);
      resolve();
    };
    const timer = setTimeout(done, ms);
    const unsubscribe = changes.subscribe((heard = topic) => heard === topic && done());
    for (const signal of signals) signal.addEventListener("abort", done);
  });
}
