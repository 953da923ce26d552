// The spellings of a known value that a search looks for.

import { narrowed } from "./bytes.ts";
import type { KnownValue } from "./search.ts";
import { looksRandom } from "./values.ts";

/** One spelling of a value, without blanks and with a byte for each character. */
export interface Needle {
  source: KnownValue;
  text: string;
  /** How much of it counts as a find. A part of a random value does, because programs cut and abbreviate. */
  enough: number;
  /** It could be words, so spaces inside it make it something else. */
  unbroken?: boolean;
  /** It is in hex or base64, where even a value's readable part does not look like words. */
  encoded?: boolean;
  /** Whether the character before it, and the one after it, hold some of the value's bits. */
  shares?: [before: boolean, after: boolean];
}

export const minValueLength = 6;
const minPart = 16;

/** The characters of base64 that only these bytes decide, for each of the three places where they can start in a block. */
const inBase64 = (bytes: Buffer): { text: string; shares: Needle["shares"] }[] => {
  const padded = Buffer.concat([Buffer.alloc(2), bytes]);
  return [0, 1, 2].map((shift) => {
    const length = shift + bytes.length;
    const text = padded.toString("base64", 2 - shift).slice(Math.ceil((shift * 4) / 3), Math.floor((length * 4) / 3));
    return { text, shares: [shift > 0, length % 3 > 0] };
  });
};

export function needlesOf(source: KnownValue): Needle[] {
  const { value } = source;
  const random = value.length > minPart && !/\s/.test(value) && looksRandom(value);
  const needles = new Map<string, Needle>();
  /** The spelling takes `width` characters for each of the value's. */
  function add(spelling: string, width: number, { unbroken, encoded, shares }: Partial<Needle> = {}): void {
    const text = encoded ? spelling : narrowed(spelling.replace(/[\0- ]/g, ""));
    const enough = random && !source.onlyWhole ? Math.min(Math.ceil(minPart * width), text.length) : text.length;
    if (text.length >= minValueLength && !needles.has(text))
      needles.set(text, { source, text, enough, unbroken, encoded, shares });
  }
  const plain = { unbroken: !random && !/\s/.test(value) };
  add(value, 1, plain);
  add(value.replaceAll(" ", "+"), 1);
  // SQL and CSV double a quote, Compose a dollar, and Python quotes a quote for the shell in its own way.
  for (const sign of `'"$%`)
    add(
      value.replaceAll(sign, () => sign + sign),
      1,
      plain,
    );
  add(value.replaceAll("'", `'"'"'`), 1, plain);
  const bytes = Buffer.from(value);
  add(bytes.toString("latin1"), 1, plain);
  for (const between of ["", ","]) add(bytes.join(between), 3 + between.length, { encoded: true });
  const hex = bytes.toString("hex");
  for (const digits of [hex, hex.toUpperCase()]) {
    add(digits, 2, { encoded: true });
    add(digits.replace(/..(?!$)/g, "$&:"), 3, { encoded: true });
  }
  for (const { text, shares } of inBase64(bytes)) {
    add(text, 4 / 3, { encoded: true, shares });
    add(text.replaceAll("+", "-").replaceAll("/", "_"), 4 / 3, { encoded: true, shares });
    // A Kubernetes secret is base64 of a file that may hold base64 itself, as Docker's logins do.
    for (const twice of inBase64(Buffer.from(text))) add(twice.text, 16 / 9, { encoded: true, shares: twice.shares });
  }
  return [...needles.values()];
}
