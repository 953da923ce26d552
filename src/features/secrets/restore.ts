import { anyMask, hide, maskFor } from "../../lib/secrets/mask.ts";
import type { Secret } from "../../lib/secrets/search.ts";

const masksIn = (text: string): string[] => text.match(anyMask) ?? [];

function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items)
    groups
      .set(keyOf(item), groups.get(keyOf(item)) ?? [])
      .get(keyOf(item))
      ?.push(item);
  return groups;
}

/** Those of a file's secrets that `after` has lost, and has the mask of instead. */
export function overwritten(before: string, secrets: readonly Secret[], after: string): Secret[] {
  const masks = new Set(masksIn(after));
  const count = (text: string, part: string): number => text.split(part).length;
  return secrets.filter((secret) => {
    const [mask, value] = [maskFor(secret), before.slice(secret.start, secret.end)];
    return masks.has(mask) && count(after, mask) > count(before, mask) && count(after, value) < count(before, value);
  });
}

/**
 * `after`, with the values of `before` in the place of their masks. Undefined if a mask stands for several values, and
 * the lines around it do not tell which.
 */
export function restored(before: string, secrets: readonly Secret[], after: string): string | undefined {
  const values = new Map<string, string[]>();
  // A mask keeps the lines, so a value that spans some is one value for each.
  const pieces = secrets.flatMap((secret) =>
    [...before.slice(secret.start, secret.end).matchAll(/\S[^\r\n]*/g)].map(({ 0: value, index }) => {
      values.set(maskFor(secret), [...new Set([...(values.get(maskFor(secret)) ?? []), value])]);
      return { ...secret, start: secret.start + index, end: secret.start + index + value.length };
    }),
  );
  const real = before.split("\n");
  const seen = groupBy([...hide(before, pieces, maskFor).split("\n").entries()], ([, line]) => line.trim());
  const lines = after.split("\n");
  const written = groupBy(
    [...lines.entries()].filter(([, line]) => line.includes("[masked:")),
    ([, line]) => line.trim(),
  );
  for (const [key, places] of written) {
    const originals = seen.get(key);
    for (const [nth, [at, line]] of places.entries()) {
      const original = originals?.length === places.length ? real[originals[nth]?.[0] ?? -1] : undefined;
      if (original !== undefined) lines[at] = line.replace(key, () => original.trim());
      else if (masksIn(line).some((mask) => (values.get(mask)?.length ?? 0) > 1)) return undefined;
      else lines[at] = line.replace(anyMask, (mask) => values.get(mask)?.[0] ?? mask);
    }
  }
  return lines.join("\n");
}
