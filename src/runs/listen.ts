import { setTimeout as sleep } from "node:timers/promises";
import { askHub, isRetryable, type Reply } from "../features/hub/client.ts";
import { hubOf } from "../features/hub/connection.ts";
import { dirsOf } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { statOf } from "../lib/fs/files.ts";
import { tryLock } from "../lib/lock.ts";
import { backoffMs } from "../lib/retry.ts";
import type { Driver } from "./drive.ts";
import { type Order, orderActions, startWorker } from "./orders.ts";
import { endedFile, findRecord, phaseOf } from "./record.ts";
import { whyNotContinued } from "./run.ts";

/** How long after its end a run takes replies from a hub. */
const listenMs = 24 * 3_600_000;

const orderReply: Reply<{ order?: Order & { id: string } }> = ({ z }) =>
  z.object({
    order: z.object({ id: z.string(), action: z.enum(orderActions), text: z.string().optional() }).optional(),
  });

/**
 * Asks the hub for orders for a run that was started with that allowed. It has the run's environment, which is stored
 * nowhere, and so it has to stay for as long as the run may be continued.
 */
export async function listenForOrders(id: string, { env, signal }: Driver): Promise<void> {
  const dirs = dirsOf(env);
  const release = statOf(dirs.state) && tryLock(endedFile(dirs, id, "lock"));
  if (!release) return;
  /** What the hub is told, or undefined once it is time to go. */
  const standing = (): { phase: string; refusal: string } | undefined => {
    const record = findRecord(dirs, id);
    if (!record?.replies || signal.aborted || hubOf(dirs, env)?.url !== record.hub) return undefined;
    const phase = phaseOf(dirs, id);
    if (phase === "ended" && Date.now() > (record.result?.at ?? 0) + listenMs) return undefined;
    return { phase, refusal: phase === "ended" ? whyNotContinued(record, phase, { reply: "any" }, env) : "" };
  };

  let taken = "";
  for (let failures = 0, told = standing(), hub = hubOf(dirs, env); hub; told = standing()) {
    const changed = new AbortController();
    const looking = setInterval(() => attempt(standing)?.phase !== told?.phase && changed.abort(), 500);
    const body = { ...told, taken, wait: told ? 25 : 0 };
    try {
      const options = { body, timeoutMs: told ? 35_000 : 2000, signal: changed.signal };
      const { order } = await askHub(hub, `runs/${id}/listen`, orderReply, options);
      // The hub gives an order until it hears that it was taken, as its answer can be lost.
      if (order && order.id !== taken && told && standing()) startWorker(id, order, env);
      taken = order?.id ?? taken;
      failures = 0;
    } catch (error) {
      if (!isRetryable(error)) break;
      if (!changed.signal.aborted && told) await sleep(backoffMs(failures++, 5000));
    } finally {
      clearInterval(looking);
    }
    if (!told) break;
  }
  release();
}
