/** At most `limit` characters, ending in an ellipsis if any were cut. */
export function clip(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

/** At most `limit` characters, with the middle cut out: the outcome of a command or a run stands at its end. */
export function shortened(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const tail = text.slice(-Math.floor(limit / 3)).replace(/^[\uDC00-\uDFFF]/, "");
  return clip(text, limit - tail.length) + tail;
}

// Control, format and blank characters, less tab, newline and what emoji and some scripts need: joiners and U+FE0F.
const hidden = /(?![\t\n]|\u200c|\u200d|\ufe0f)[\p{Cc}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\ufff9-\ufffb]/gu;

const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Shows such characters as JSON's escapes, so that untrusted text cannot drive a terminal or hide its meaning. */
export const visible = (text: string): string =>
  text.replace(hidden, (character) => character.split("").map(escaped).join(""));

export const oneLine = (text: string): string => text.trim().replace(/\s+/g, " ");

/** One word for a POSIX shell, whatever it holds. */
export const shellQuote = (word: string): string =>
  /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** `and 3 more`, or with a noun `and 3 more files`. No line if nothing was left out. */
export const andMore = (count: number, noun?: string): string[] =>
  count > 0 ? [`and ${noun ? plural(count, `more ${noun}`) : `${count} more`}`] : [];

/** The first `limit` lines, and one for the rest of `total`. */
export const firstLines = (lines: readonly string[], limit: number, total = lines.length): string[] => [
  ...lines.slice(0, limit),
  ...andMore(total - Math.min(limit, lines.length)),
];

/** `a, b and 3 more`: these names, out of `total`. */
export const namesOutOf = (names: readonly string[], total: number, noun?: string): string =>
  [names.join(", "), ...andMore(total - names.length, noun)].join(" ");

/** The line and column, from 1, of an offset into `text`. */
export function positionAt(text: string, offset: number): { line: number; column: number } {
  const before = text.slice(0, offset);
  return { line: before.split("\n").length, column: offset - before.lastIndexOf("\n") };
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const indented = (text: string): string => text.replace(/^(?=.)/gm, "    ");

/** Every string in a JSON value. */
export const stringsIn = (value: unknown): string[] =>
  typeof value === "string"
    ? [value]
    : typeof value === "object" && value
      ? Object.values(value).flatMap(stringsIn)
      : [];

/** The last part of a path from any system. */
export const folderName = (path: string): string => path.split(/[\\/]/).findLast(Boolean) ?? path;

/** In dollars. A cost under a cent keeps two digits that are not zero. */
export const formatCost = (usd: number): string =>
  `$${usd.toFixed(usd > 0 && usd < 0.01 ? Math.min(8, 1 - Math.floor(Math.log10(usd))) : 2)}`;
