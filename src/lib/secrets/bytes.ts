// A text as bytes, with or without its blanks. A loop over bytes is several times as fast as one over a string.

/** The low byte of each character, and then at least three zeros, so that four bytes can be read anywhere. */
export function bytesOf(text: string): DataView {
  const buffer = Buffer.allocUnsafe(text.length + 3).fill(0, text.length);
  buffer.write(text, "latin1");
  return new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
}

/** Gives each character that is wider than a byte a low byte that is no blank. */
export const narrowed = (text: string): string =>
  text.replace(/[^\0-\xff]/g, (character) => String.fromCharCode((character.charCodeAt(0) & 255) | 128));

/** For each byte, 1 if the pattern matches its character. */
export const tableOf = (pattern: RegExp): Uint8Array =>
  new Uint8Array(256).map((_, code) => Number(pattern.test(String.fromCharCode(code))));

export interface Squeezed {
  bytes: DataView;
  /** Where the text has the character of this byte. It is quick for a byte near the last one asked for. */
  placeOf(index: number): number;
}

const blockLength = 128;

/** Moves those of the bytes from `start` up to `end` that are not blank to the place `to`, and gives the next free place. */
function squeeze(bytes: DataView, start: number, end: number, to: number): number {
  let free = to;
  // Four bytes at a time and with no branch, which would be mispredicted at every word.
  for (let at = start; at < end; at += 4) {
    const word = bytes.getInt32(at, true);
    // The lowest bit of each byte says whether that byte is above a space.
    const counts = ((((word & 0x7f7f7f7f) + 0x5f5f5f5f) | word) >>> 7) & 0x01010101;
    const kept = word & Math.imul(counts, 255);
    // Each byte says how many bits are kept of it and of those before it.
    const bits = Math.imul(counts, 0x08080808);
    const second = ((kept >>> 8) & 255) << bits;
    const third = ((kept >>> 16) & 255) << (bits >>> 8);
    const fourth = (kept >>> 24) << (bits >>> 16);
    bytes.setInt32(free, (kept & 255) | second | third | fourth, true);
    free = (free + (bits >>> 27)) | 0;
  }
  return free;
}

export function withoutBlanks(text: string): Squeezed {
  const bytes = bytesOf(text);
  const keptBefore: number[] = [];
  let kept = 0;
  for (let start = 0; start < text.length; start += blockLength) {
    keptBefore.push(kept);
    kept = squeeze(bytes, start, Math.min(start + blockLength, text.length), kept);
  }
  let block = 0;
  function placeOf(index: number): number {
    while ((keptBefore[block] as number) > index) block--;
    while ((keptBefore[block + 1] ?? kept) <= index) block++;
    let place = block * blockLength;
    for (let seen = keptBefore[block] as number; seen <= index; place++)
      if ((text.charCodeAt(place) & 255) > 32) seen++;
    return place - 1;
  }
  return { bytes: new DataView(bytes.buffer, bytes.byteOffset, kept), placeOf };
}

const pairOf = (bytes: DataView, at: number): number => bytes.getUint16(at, true) | 0x2020;

/**
 * Finds where these words may start, in any letter case, by every second pair of bytes. That takes half the time of a
 * pattern. Only a word's first three letters are compared.
 */
export function finderOf(words: readonly string[]): (bytes: DataView) => number[] {
  const startOf = (bytes: DataView, at: number): number => (bytes.getInt32(at, true) | 0x202020) & 0xffffff;
  const starts = new Set(words.map((word) => startOf(bytesOf(word), 0)));
  /** 1 for the first two letters of a word, and 2 for its second and third. */
  const pairs = new Uint8Array(2 ** 16);
  for (const word of words.map(bytesOf))
    for (const at of [0, 1]) pairs[pairOf(word, at)] = (pairs[pairOf(word, at)] as number) | (at + 1);
  return (bytes) => {
    const places: number[] = [];
    for (let at = 0, end = bytes.byteLength - 4; at < end; at += 2) {
      const role = pairs[pairOf(bytes, at)] as number;
      if (!role) continue;
      if (role & 2 && at && starts.has(startOf(bytes, at - 1))) places.push(at - 1);
      if (role & 1 && starts.has(startOf(bytes, at))) places.push(at);
    }
    return places;
  };
}
