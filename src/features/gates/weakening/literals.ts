// The fixed values in a line of code, in any of the usual languages.

import type { Edit } from "../changes/change.ts";

export const literal =
  /(["'`])((?:\\.|(?!\1)[^\\\n]){0,200})\1|(?<![\w.])(-?\d[\d_]*(?:\.\d+)?)(?!\w)|\b([tT]rue|[fF]alse)\b/g;

export const literalsIn = (code: string): string[] =>
  [...code.matchAll(literal)].map(([, , text, number, truth]) =>
    number ? String(Number(number.replaceAll("_", ""))) : (text ?? truth?.toLowerCase() ?? ""),
  );

/** Whether an expression is made of literals alone, in whatever brackets, keys and constructors. */
export const isFixed = (code: string): boolean =>
  !/[a-z_$]/i.test(
    code
      .replace(/(\/\/|\s#).*/, "")
      .replace(/`[^`]*\$\{|\bf["']/, "x ")
      .replace(literal, "")
      .replace(
        /\b(nil|null|None|undefined|new|to_string|into|to_owned|resolve|from)\b|[\w.[\]:]+(?=[({!]|\s?[:=])/g,
        "",
      ),
  );

export const isTruth = (value: string): boolean => value === "true" || value === "false";

/** Values at which any honest code has special cases. */
export const isBoundary = (value: string): boolean => /^(-?[01]|.?)$/.test(value) && !/^[2-9]$/.test(value);

const shapeOf = (line: string): string => line.replace(literal, "a").replace(/\w+/g, "a").replace(/\s|,$/g, "");

/** Whether a new line is one more row of a table, or case of a switch, that was there before. */
export function extendsTable({ hunks }: Edit, lines: string[], line: number): boolean {
  const hunk = hunks.findLast((one) => one.line <= line);
  const own = lines[line - 1] ?? "";
  if (!hunk || hunk.removed.length > 100 || /==|^\s*(if|return)\b/.test(own)) return false;
  const values = literalsIn(own);
  const grew = (old: string[]): boolean => old.length > 2 && old.every((value) => values.includes(value));
  const end = hunk.line - 1 + hunk.added.length;
  const neighbours = [...lines.slice(Math.max(0, hunk.line - 3), hunk.line - 1), ...lines.slice(end, end + 2)];
  const isLikeRow = (other: string): boolean =>
    !/=(?!>)/.test(other) && literalsIn(other).length > 0 && shapeOf(other) === shapeOf(own);
  return hunk.removed.map(literalsIn).some(grew) || [...neighbours, ...hunk.removed].some(isLikeRow);
}
