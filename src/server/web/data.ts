import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../lib/errors.ts";
import { api, news } from "./api.ts";

export interface Loaded<T> {
  /** The last good answer. It stays while a later one fails, or is on its way. */
  data?: T;
  error?: string;
}

/** The shortest time between two reads. The first two are also hints that bring one on. */
const paces = { held: 100, events: 1500, slowly: 30_000, never: 0 } as const;

/** Sessions change without a write, when a host dies, and a stream can fail without a word. */
const pollMs = 4000;

export function useData<T>(path: string, follows: keyof typeof paces = "events"): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useEffect(() => {
    const left = new AbortController();
    const { signal } = left;
    let reading = false;
    let stale = false;
    async function read(): Promise<void> {
      stale = true;
      if (reading) return;
      reading = true;
      while (stale && !signal.aborted) {
        stale = false;
        const next = await api<T>(path).then(
          (data) => ({ data, error: undefined }),
          (error: unknown) => ({ error: messageOf(error) }),
        );
        if (!signal.aborted) setLoaded((before) => ({ ...before, ...next }));
        await new Promise((paced) => setTimeout(paced, paces[follows]));
      }
      reading = false;
    }
    void read();
    if (follows === "never") return () => left.abort();
    for (const hint of [follows, "any"]) news.addEventListener(hint, read, { signal });
    const poll = setInterval(() => (follows === "held" || !document.hidden) && read(), pollMs);
    return () => {
      left.abort();
      clearInterval(poll);
    };
  }, [path, follows]);
  return loaded;
}

/** A value that is read again whenever `target` fires `event`. */
export function useWatched<T>(target: EventTarget, event: string, read: () => T): T {
  const [value, setValue] = useState(read);
  useEffect(() => {
    const update = (): void => setValue(read());
    update();
    target.addEventListener(event, update);
    return () => target.removeEventListener(event, update);
  }, [target, event]);
  return value;
}
