import { memo } from "./memo.ts";

/**
 * All that this process remembers between events. In the daemon it lasts until the daemon exits; in a hook's own
 * process, for one event. So an answer must be right without it: keep what cannot be rebuilt in a file or a table.
 */
const state = new Map<{ name: string }, unknown>();

/**
 * Declares a part of the resident state, and returns its getter. `create` runs on first use.
 *
 *     const workers = resident("format.workers", () => new Map<string, Worker>());
 *     workers().get(root);
 */
export function resident<T extends object>(name: string, create: () => T): () => T {
  const part = { name };
  return () => {
    if (!state.has(part)) state.set(part, create());
    return state.get(part) as T;
  };
}

/** A `memo` whose entries are a part of the resident state. */
export function residentCache<T>(name: string, limit?: number): ReturnType<typeof memo<T>> {
  const entries = resident(name, () => new Map());
  return (key, stamp, compute) => memo<T>(limit, entries())(key, stamp, compute);
}

/** How many entries each map or set of the resident state holds, by name. */
export const residentSizes = (): Record<string, number> =>
  Object.fromEntries(
    [...state].flatMap(([{ name }, value]) =>
      value instanceof Map || value instanceof Set ? [[name, value.size]] : [],
    ),
  );
