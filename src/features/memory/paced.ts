import { setImmediate } from "node:timers/promises";

/** Goes through many items without holding up other sessions' verdicts for more than a few milliseconds. */
export async function paced<T>(items: readonly T[], visit: (item: T, index: number) => unknown): Promise<void> {
  let rested = performance.now();
  for (let index = 0; index < items.length; index++) {
    const pending = visit(items[index] as T, index);
    if (pending instanceof Promise) await pending;
    if (index % 16 || performance.now() - rested < 5) continue;
    await setImmediate();
    rested = performance.now();
  }
}
