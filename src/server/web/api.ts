import { attempt, messageOf } from "../../lib/errors.ts";
import type { Me } from "../routes/operations.ts";

const key = "tenterhook-token";

// Storage is kept apart by port, and a cookie is not: any other server on this host would be sent it.
let token = attempt(() => localStorage.getItem(key)) ?? "";
let tokenProblem = "";
let skewMs = 0;

/**
 * Says `token` when the token changes and `reached` when the server has answered, and passes on the server's hints:
 * `held`, `events` and `any`.
 */
export const news = new EventTarget();

export const currentToken = (): string => token;

/** Why the last token was refused. */
export const whyRefused = (): string => tokenProblem;

/** By the server's clock, since this device's may be wrong. */
export const now = (): number => Date.now() + skewMs;

function announceToken(next: string, problem = ""): void {
  [token, tokenProblem] = [next, problem];
  news.dispatchEvent(new Event("token"));
}

export function setToken(next: string, problem = ""): void {
  attempt(() => (next ? localStorage.setItem(key, next) : localStorage.removeItem(key)));
  announceToken(next, problem);
}

/** Signing in or out in one tab does so in all. */
export function followOtherTabs(): void {
  const stored = attempt(() => localStorage.getItem(key) ?? "") ?? token;
  if (stored !== token) announceToken(stored);
}

/** Keeps a token once the server has accepted it. One that it refuses leaves the present one alone. */
export async function signIn(given: string): Promise<void> {
  try {
    const me: Me = await (await request("me", {}, given)).json();
    if (me.role === "machine")
      throw new Error(
        `"${me.name}" is a machine's token, which cannot see what waits. Use an approver's or an observer's.`,
      );
    setToken(given);
  } catch (error) {
    announceToken(token, messageOf(error));
  }
}

/** Takes the token out of the address that `ui` printed, so that it stays out of the history and of screenshots. */
export async function takeTokenFromAddress(): Promise<void> {
  const given = location.hash.match(/^#token=(\w+)/)?.[1];
  if (!given) return;
  history.replaceState(null, "", location.pathname);
  await signIn(given);
}

async function request(path: string, init: RequestInit = {}, bearer = token): Promise<Response> {
  const headers = { authorization: `Bearer ${bearer}`, "content-type": "application/json" };
  const response = await fetch(`api/${path}`, { signal: AbortSignal.timeout(20_000), ...init, headers }).catch(() => {
    throw new Unreachable("The server cannot be reached.");
  });
  const offMs = Date.parse(response.headers.get("date") ?? "") - Date.now();
  skewMs = Math.abs(offMs) > 30_000 ? offMs : 0;
  if (response.ok) {
    news.dispatchEvent(new Event("reached"));
    return response;
  }
  const refusal = await response.json().catch(() => undefined);
  const message = refusal?.error ?? `The server answered with status ${response.status}.`;
  if (response.status === 401 && bearer === token) setToken("", message);
  throw response.status >= 500 ? new Unreachable(message) : new Error(message);
}

/** It is no longer so once the server has answered anything. */
export class Unreachable extends Error {}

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
