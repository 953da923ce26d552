import type { Policy } from "../../../config/policy.ts";

export const defaultMaxFiles = 20;

/** The strictest limit that any layer sets. */
export function maxFilesOf({ layers }: Policy): number {
  const stated = layers.flatMap(({ config: { batch } }) => batch?.maxFiles ?? []);
  const limits = stated.map((limit) => (limit === "off" ? Number.POSITIVE_INFINITY : limit));
  return limits.length ? Math.min(...limits) : defaultMaxFiles;
}
