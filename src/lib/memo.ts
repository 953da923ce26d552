/** Remembers one value a key for as long as its stamp stays the same, and only for the most recent keys. */
export function memo<T>(
  limit = 200,
  entries = new Map<string, { stamp: string; value: T }>(),
): (key: string, stamp: string, compute: () => T) => T {
  return (key, stamp, compute) => {
    const known = entries.get(key);
    if (known?.stamp === stamp) return known.value;
    const value = compute();
    entries.delete(key);
    entries.set(key, { stamp, value });
    if (entries.size > limit) entries.delete(entries.keys().next().value ?? key);
    return value;
  };
}

/** Computes a value, or loads a module, on first use. Even a repeated `import()` is slow on the path of a verdict. */
export function lazy<T>(compute: () => T): () => T {
  let known: { value: T } | undefined;
  return () => {
    known ??= { value: compute() };
    return known.value;
  };
}
