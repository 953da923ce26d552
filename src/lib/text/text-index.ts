const fewEntries = 16;

const trigramAt = (text: string, at: number): number =>
  ((text.charCodeAt(at) & 1023) << 20) | ((text.charCodeAt(at + 1) & 1023) << 10) | (text.charCodeAt(at + 2) & 1023);

/**
 * Narrows thousands of patterns down to those that a text may fit. `piecesOf` gives literal text that a match must
 * hold, and the entry is filed under the least used three characters of that. Letter case is ignored.
 */
export function textIndex<T>(
  entries: readonly T[],
  piecesOf: (entry: T) => readonly string[],
): (text: string) => readonly T[] {
  if (entries.length <= fewEntries) return () => entries;
  const always: number[] = [];
  const filed = new Map<number, number[]>();
  const sizeOf = (trigram: number): number => filed.get(trigram)?.length ?? 0;
  entries.forEach((entry, place) => {
    let best: number | undefined;
    for (const piece of piecesOf(entry).map((each) => each.toLowerCase()))
      for (let at = 0; at + 3 <= piece.length; at++) {
        const trigram = trigramAt(piece, at);
        if (best === undefined || sizeOf(trigram) <= sizeOf(best)) best = trigram;
      }
    if (best === undefined) always.push(place);
    else if (!filed.get(best)?.push(place)) filed.set(best, [place]);
  });
  const pieces = entries.map((entry) => piecesOf(entry).map((piece) => piece.toLowerCase()));
  return (given) => {
    const text = given.toLowerCase();
    const lists = new Set([always]);
    for (let at = 0; at + 3 <= text.length; at++) lists.add(filed.get(trigramAt(text, at)) ?? always);
    const places: number[] = [];
    for (const list of lists)
      for (const place of list) if (pieces[place]?.every((piece) => text.includes(piece))) places.push(place);
    return places.sort((a, b) => a - b).map((place) => entries[place] as T);
  };
}
