import type { Env } from "../lib/dirs.ts";

/** Events above this many characters are not read. */
export const maxEventSize = 16 * 2 ** 20;

/** What a hook process or a command wants answered. */
export interface Request {
  /**
   * A host's name, or `query`. Where one event can reach us through two registrations, the second one's route has a
   * suffix, as in `codex:project`.
   */
  route: string;
  /** The event that the hook was registered for, or the query's name. */
  name?: string;
  body: string;
  env: Env;
  /** False if the answer must not be shared with a duplicate of this event that comes by another route. */
  dedupe?: boolean;
}

export const hostIn = (route: string): string => route.replace(/:.*/, "");
