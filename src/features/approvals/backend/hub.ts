import { setTimeout as sleep } from "node:timers/promises";
import type { Dirs } from "../../../lib/dirs.ts";
import { randomHex } from "../../../lib/hash.ts";
import { logFailure } from "../../../lib/log.ts";
import { retry } from "../../../lib/retry.ts";
import type { Connection } from "../../hub/api.ts";
import { askHub, HubFailure, type HubRequest, isRetryable, type Reply, withQuery } from "../../hub/api.ts";
import { type HeldCall, heldCallRow } from "../table.ts";
import type { ApprovalBackend } from "./types.ts";

/** Under the time that proxies give a silent request. */
const pollSeconds = 25;

const heldReply: Reply<HeldCall & { now: number }> = (fields) => heldCallRow(fields).extend({ now: fields.time });
const grantReply: Reply<{ granted: boolean }> = ({ z }) => z.object({ granted: z.boolean() });

const pause = (signal?: AbortSignal): Promise<void> =>
  sleep(200 + Math.random() * 600, undefined, { signal }).catch(() => {});

/** Held calls on a hub. This machine keeps only how each one ended, so nothing here can release one. */
export function hubBackend(hub: Connection, dirs: Dirs): ApprovalBackend {
  const about = <T>(id: string, rest: string, reply: Reply<T>, options?: HubRequest): Promise<T> =>
    askHub<T>(hub, `approvals/${encodeURIComponent(id)}${rest}`, reply, options);
  // A host runs the call when its hook times out, so a hub that hangs gets little more than the wait itself.
  let until = 0;
  const leftMs = (): number => Math.ceil(Math.max(0, until - Date.now())) + 1500;

  return {
    async hold(call) {
      until = Date.now() + call.waitMs;
      const options = { body: call, timeoutMs: Math.min(10_000, leftMs()) };
      const { now, ...held } = await askHub(hub, "approvals", heldReply, options);
      const skew = Date.now() - now;
      return { ...held, at: held.at + skew, expiresAt: held.expiresAt + skew };
    },

    async wait(held, signal) {
      while (!signal.aborted) {
        const left = held.expiresAt - Date.now();
        if (left <= 0) return { ...held, state: "expired" };
        const timeoutMs = Math.min(left, (pollSeconds + 10) * 1000);
        const current = await about<HeldCall>(held.id, `?wait=${pollSeconds}`, heldCallRow, {
          signal,
          timeoutMs,
        }).catch((error: unknown) => (isRetryable(error) ? held : Promise.reject(error)));
        if (current.state !== "pending") return current;
        if (Date.now() < held.expiresAt) await pause(signal);
      }
      return held;
    },

    async consume(id, signal) {
      const body = { nonce: randomHex(8) };
      const end = Date.now() + leftMs();
      const ask = (): Promise<{ granted: boolean }> =>
        about(id, "/use", grantReply, { body, signal, timeoutMs: Math.min(10_000, Math.max(200, end - Date.now())) });
      return (await retry(ask, { when: isRetryable, forMs: leftMs(), signal })).granted === true;
    },

    // One that cannot be withdrawn expires by itself.
    withdraw: (id) =>
      about(id, "/withdraw", ({ z }) => z.object({}), { body: {}, timeoutMs: 1000 }).then(
        () => {},
        logFailure(dirs, "approvals"),
      ),

    list(filter) {
      const ask = (): Promise<HeldCall[]> =>
        askHub(hub, withQuery("approvals", filter), (fields) => heldCallRow(fields).array(), { timeoutMs: 5000 });
      // A run asks once, for its result. A person can ask again.
      return filter.run ? retry(ask, { when: isRetryable, forMs: 10_000 }) : ask();
    },

    async decide(id, { approve, note, via }) {
      try {
        return {
          held: await about<HeldCall>(id, approve ? "/approve" : "/deny", heldCallRow, { body: { note, via } }),
          won: true,
        };
      } catch (error) {
        const status = error instanceof HubFailure && error.status;
        if (status === 409) return { held: await about<HeldCall>(id, "", heldCallRow), won: false };
        if (status === 404) return undefined;
        throw error;
      }
    },
  };
}
