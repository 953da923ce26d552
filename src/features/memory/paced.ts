import { setImmediate } from "node:timers/promises";

/** Goes through many items without holding up other sessions' verdicts for more than a few milliseconds. */
export async function paced<T>(items: Iterable<T>, visit: (item: T) => unknown): Promise<void> {
  let count = 0;
  let rested = performance.now();
  for (const item of items) {
    const pending = visit(item);
    if (pending instanceof Promise) await pending;
    if (++count % 8 || performance.now() - rested < 5) continue;
    await setImmediate();
    rested = performance.now();
  }
}
