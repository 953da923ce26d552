const sliceMs = 5;

/**
 * Goes through a long list in slices, so that the daemon answers other sessions in between. `around` runs each slice,
 * as in a transaction.
 */
export async function eachInSlices<T>(
  items: Iterable<T>,
  work: (item: T) => void,
  around: (slice: () => boolean) => boolean = (slice) => slice(),
): Promise<void> {
  const rest = items[Symbol.iterator]();
  const stopsEarly = (): boolean => {
    const since = performance.now();
    for (let next = rest.next(); !next.done; next = rest.next()) {
      work(next.value);
      if (performance.now() - since >= sliceMs) return true;
    }
    return false;
  };
  while (around(stopsEarly)) await new Promise(setImmediate);
}
