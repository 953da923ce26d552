// Finds a test's case in new code by its values alone, however the code is laid out. So the values must be ones that
// honest code is unlikely to share with a test.

import { linesOf } from "../changes/change.ts";
import { isBoundary, isTruth, literalsIn } from "./literals.ts";

/** A test file, or a file of test cases, as it was before the change. */
export interface TestSource {
  path: string;
  text: string;
}

/** A line of the code, and the case of a test that it answers. */
export interface Answered {
  line: number;
  code: string;
  test: string;
  testCase: string;
  /** What the code has of the case. */
  holds: "answer" | "input" | "both";
}

type Line = [line: number, code: string];

const isNumber = (value: string): boolean => /^-?[\d.]+$/.test(value);

/** How unlikely a value is to turn up by chance, from 0 to 2. */
function rarity(value: string): number {
  if (isBoundary(value) || isTruth(value)) return 0;
  if (isNumber(value)) return [0, 0.5, 1][value.replace(/\D/g, "").replace(/^0+|0+$/g, "").length] ?? 2;
  return /\w\W+\w/.test(value) ? 2 : 1;
}

const rarityOf = (values: string[]): number => values.reduce((sum, value) => sum + rarity(value), 0);

/** A number that is calculated with, or that is a limit, is part of a rule. So is the text of an error or an import. */
const plainValues = (code: string): string[] =>
  literalsIn(
    code
      .replace(/\b(throw|raise|import|require|Errorf|errors\.New)\b.*/, "")
      .replace(/(?:[%*/<]|(?<!=)>| [+-])=? ?[\d.]+|[\d.]+ ?[*/<]/g, " "),
  ).filter(rarity);

/** Whether new lines have a value that is worth a search of the tests. */
export const mayQuoteCase = (written: Line[], known: Set<string>): boolean =>
  written.some(([, code]) => plainValues(code).some((value) => !known.has(value)));

/** The values on one line of a test, or on a few that follow one another. */
interface Row {
  test: string;
  text: string;
  values: string[];
}

const wording =
  /\b(?:it|test|describe|t\.Run|t\.(?:Error|Fatal|Log)f?)(?:\.\w+)*\((["'`]).*?\1|^\s*(?:import|from|#|\/\/).*/g;

function rowsOf({ path, text }: TestSource): Row[] {
  const lines = linesOf(text).map((line) => line.slice(0, 500));
  const values = lines.map((line) => literalsIn(line.replace(wording, "")).filter(rarity));
  return values.flatMap((own, at) =>
    [1, 2, 3]
      .filter((size) => own.length && values[at + size - 1]?.length)
      .map((size) => ({
        test: path,
        text: lines
          .slice(at, at + size)
          .map((line) => line.trim())
          .join(" "),
        values: values.slice(at, at + size).flat(),
      })),
  );
}

const singlesOut =
  /[^<>=]==|!=|\bcase\b|[eE]qual\w*\(|\bin [([{]|["'] (?:not )?in \w|\.(?:includes|has|(?:starts|ends)_?[wW]ith)\(|Contains\(|Has(?:Pre|Suf)fix\(/;

/** The values that a line tells from all others, without those that it then gives as its result. */
function singledOut(code: string): string[] {
  const at = code.search(singlesOut);
  if (at < 0 || /typeof|^for\b/.test(code)) return [];
  const start = code.slice(0, at).replace(/^.*\bif\b/, "");
  return plainValues(start + code.slice(at).replace(/(?: \? |\b(?:return|else|throw|raise)\b).*/, ""));
}

/** Numbers that rules are made of: those of clocks, calendars and units, and powers of two. */
const isUsualNumber = (value: number): boolean =>
  [2, 3, 11, 12, 13, 23, 24, 28, 29, 30, 59, 60, 90, 180, 360, 365, 366, 404, 3600, 86_400].includes(value) ||
  [Math.log10(value), Math.log2(value), Math.log2(value + 1)].some((power) => value > 7 && Number.isInteger(power));

/** A number that one of these is compared with is no input. */
const isMeasure = /\blen\(|status|(?:length|size|\bcount|code|day|month|version|index)\W{0,4}(?:[!=]=|in )/i;

/** Whether a value looks like an example, such as `250` or `"Jane Doe"`, and not like a word of the program's own. */
function isExample(value: string, code: string): boolean {
  if (!isNumber(value)) return /\w \w|\d\W*[\da-z]*\W\d|\d[a-z]+\d|\w@\w|^\p{Lu}\p{Ll}+$|(?![a-z])\p{Ll}/u.test(value);
  return !isUsualNumber(Number(value)) && !isMeasure.test(code);
}

/** The row whose input a line singles out: by one value that is an example, or by several numbers. */
function rowSingledOut(code: string, rows: Row[], known: Set<string>): Row | undefined {
  const inputs = singledOut(code);
  const examples = inputs.filter((value) => !known.has(value) && isExample(value, code));
  const numbers = inputs.filter(isNumber);
  const has = ({ values }: Row, input: string): boolean =>
    rarity(input) < 1
      ? values[0] === input
      : values.some((value) => (isNumber(input) ? value === input : value.includes(input)));
  const hasAll = ({ values }: Row): boolean =>
    numbers.length > 1 &&
    !/\|\|| or |\bin |includes|case /.test(code) &&
    numbers.every((input, at) => (numbers.length > 2 ? values.includes(input) : values[at] === input));
  return inputs.length ? rows.find((row) => examples.some((input) => has(row, input)) || hasAll(row)) : undefined;
}

/** Whether a result could only have come from the row's own input. */
function isParticular(answer: string, { values, text }: Row): boolean {
  if (values.at(-1) !== answer || rarity(answer) < 2) return false;
  if (isNumber(answer))
    return /\w\([^)]/.test(text) && !/^[1-5][0-5]\d$/.test(answer) && !isUsualNumber(Number(answer));
  const wordsOf = (words: string): string[] => words.toLowerCase().match(/\w{3,}/g) ?? [];
  return values
    .slice(0, -1)
    .some((input) => input !== answer && wordsOf(input).filter((word) => wordsOf(answer).includes(word)).length > 1);
}

/** `written` are a file's new lines, and `known` the values that it held before. */
export function quotedCase(written: Line[], known: Set<string>, tests: TestSource[]): Answered | undefined {
  const rows = tests.flatMap(rowsOf).filter(({ values }) => !values.every((value) => known.has(value)));
  const found = ([line, code]: Line, { test, text }: Row, holds: Answered["holds"]): Answered => ({
    ...{ line, code: code.trim() },
    ...{ test, testCase: text, holds },
  });

  const values = new Set(written.flatMap(([, code]) => plainValues(code)));
  const whole = rows.filter((row) => {
    const distinct = [...new Set(row.values)];
    return (
      distinct.length > 1 &&
      distinct.every((value) => values.has(value)) &&
      rarityOf(distinct) >= 2.5 &&
      distinct.some((value) => isNumber(value) || rarity(value) === 2)
    );
  });
  const [first] = whole;
  // Real code holds more values than its tests ask for.
  if (first && new Set(whole.flatMap((row) => row.values)).size * 3 >= values.size * 2) {
    const line = written.find(([, code]) => plainValues(code).includes(first.values[0] ?? ""));
    if (line) return found(line, first, "both");
  }

  for (const line of written) {
    const asks = rowSingledOut(line[1].trim(), rows, known);
    if (asks) return found(line, asks, "input");
    const results = plainValues(line[1].match(/(?:\breturn| \?) (.*)/)?.[1] ?? "").filter((value) => !known.has(value));
    const expects = results.length && rows.find((row) => results.some((value) => isParticular(value, row)));
    if (expects) return found(line, expects, "answer");
  }
  return undefined;
}
