import type { Env } from "../lib/dirs.ts";
import { startDetached } from "../lib/self.ts";

export const orderActions = ["reply", "resume", "stop"] as const;

/** What a person wants of a run, from the page or through a hub. */
export interface Order {
  action: (typeof orderActions)[number];
  /** A reply's words. */
  text?: string;
}

/** In characters. */
export const longestReply = 20_000;

/** Carries a reply to its worker, since anyone on the machine can read a command line. */
export const replyVariable = "TENTERHOOK_REPLY";

/** Carries out an order, or listens to a hub for them, in a process that outlives this one and has its environment. */
export const startWorker = (
  id: string,
  { action, text }: Order | { action: "listen"; text?: undefined },
  env: Env,
): void => startDetached("run-worker.cjs", [action, id], { env: { ...env, [replyVariable]: text } });
