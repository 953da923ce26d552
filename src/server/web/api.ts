import { attempt } from "../../lib/errors.ts";

const key = "tenterhook-token";

// Storage is kept apart by port, and a cookie is not: any other server on this host would be sent it.
let token = attempt(() => localStorage.getItem(key)) ?? "";

/** Says `token` when the token changes, and passes on the server's hints: `held`, `events` and `any`. */
export const news = new EventTarget();

export const hasToken = (): boolean => token !== "";

export function setToken(next: string): void {
  token = next;
  attempt(() => (next ? localStorage.setItem(key, next) : localStorage.removeItem(key)));
  news.dispatchEvent(new Event("token"));
}

/** Takes the token out of the address that `ui` printed, so that it stays out of the history and of screenshots. */
export function takeTokenFromAddress(): void {
  const given = location.hash.match(/^#token=(\w+)/)?.[1];
  if (!given) return;
  history.replaceState(null, "", location.pathname);
  setToken(given);
}

export async function request(path: string, init: RequestInit = {}, bearer = token): Promise<Response> {
  const headers = { authorization: `Bearer ${bearer}`, "content-type": "application/json" };
  const response = await fetch(`api/${path}`, { signal: AbortSignal.timeout(20_000), ...init, headers }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401 && bearer === token) setToken("");
  const refusal = await response.json().catch(() => undefined);
  throw new Error(refusal?.error ?? `The server answered with status ${response.status}.`);
}

/** A GET, or with a body a POST. */
export const api = async <T>(path: string, body?: object): Promise<T> =>
  (await request(path, body && { method: "POST", body: JSON.stringify(body) })).json();

/** Passes on the server's hints until `signal` aborts. EventSource cannot send a token in a header. */
export async function followChanges(signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    try {
      const reader = (await request("changes", { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
      for (let part = await reader?.read(); part?.value; part = await reader?.read()) {
        for (const topic of new Set(part.value.match(/held|events|any/g))) news.dispatchEvent(new Event(topic));
      }
    } catch {
      // Each list also reads again by itself, and says so when it cannot.
    }
    await new Promise((retry) => setTimeout(retry, 2000));
  }
}
