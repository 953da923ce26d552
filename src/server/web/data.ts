import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../lib/errors.ts";
import { api, news, Unreachable } from "./api.ts";

export interface Loaded<T> {
  /** The last good answer. It stays while a later one fails, or is on its way. */
  data?: T;
  error?: string;
}

/** The shortest time between two reads. The first two are also hints that bring one on. */
const paces = { held: 100, events: 1500, search: 4000, slowly: 30_000, never: 0 } as const;

/** Sessions change without a write, when a host dies, and a stream can fail without a word. */
const pollMs = 4000;

/** With `always`, it is read in a hidden tab too, for the count in that tab's title. */
export function useData<T>(path: string, follows: keyof typeof paces = "events", always = false): Loaded<T> {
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
          (data) => ({ data, error: undefined, retry: false }),
          (error: unknown) => ({ error: messageOf(error), retry: error instanceof Unreachable }),
        );
        if (!signal.aborted) setLoaded((before) => ({ ...before, ...next }));
        // A failure is not left standing for as long as an answer may be.
        stale ||= next.retry;
        await new Promise((paced) => setTimeout(paced, next.error ? 2000 : paces[follows]));
      }
      reading = false;
    }
    void read();
    if (follows === "never") return () => left.abort();
    for (const hint of [follows, "any"]) news.addEventListener(hint, read, { signal });
    const poll = setInterval(() => (always || !document.hidden) && read(), pollMs);
    return () => {
      left.abort();
      clearInterval(poll);
    };
  }, [path, follows, always]);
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

const drafts = new Map<string, string>();

/** What a person has typed and not sent. It outlasts a change of view. */
export function useDraft(key: string): [string, (text: string) => void] {
  const [, redraw] = useState({});
  const set = (text: string): void => {
    drafts.set(key, text);
    redraw({});
  };
  return [drafts.get(key) ?? "", set];
}

export interface Sender {
  /** Resolves to the answer, or to undefined with `problem` set. */
  send<T>(path: string, body: object): Promise<T | undefined>;
  sending: boolean;
  problem: string;
}

/** For a button that posts something. That the server cannot be reached is said only for as long as it is so. */
export function useSender(): Sender {
  const [sending, setSending] = useState(false);
  const [failure, setFailure] = useState<unknown>();
  useEffect(() => {
    const mended = (): void => setFailure(new Error("That did not get through. The server is back: try again."));
    if (failure instanceof Unreachable) news.addEventListener("reached", mended);
    return () => news.removeEventListener("reached", mended);
  }, [failure]);
  async function send<T>(path: string, body: object): Promise<T | undefined> {
    if (sending) return undefined;
    setSending(true);
    setFailure(undefined);
    const answer = await api<T>(path, body).catch((error: unknown) => void setFailure(error));
    setSending(false);
    news.dispatchEvent(new Event("any"));
    return answer;
  }
  return { send, sending, problem: failure ? messageOf(failure) : "" };
}
