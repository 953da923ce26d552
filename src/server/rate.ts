const burstSeconds = 3;
const maxKeys = 10_000;

/** A token bucket for each key. The result says whether one more request may pass. */
export function rateLimit(perSecond: number, now: () => number = () => performance.now()): (key: string) => boolean {
  const buckets = new Map<string, { left: number; at: number }>();
  const full = perSecond * burstSeconds;
  return (key) => {
    const at = now();
    const before = buckets.get(key) ?? { left: full, at };
    const left = Math.min(full, before.left + ((at - before.at) / 1000) * perSecond);
    buckets.delete(key);
    buckets.set(key, { left: left >= 1 ? left - 1 : left, at });
    if (buckets.size > maxKeys) buckets.delete(buckets.keys().next().value ?? key);
    return left >= 1;
  };
}
