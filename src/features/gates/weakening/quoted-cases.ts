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
  /\b(throw|raise|import|require|Errorf|errors\.New)\b/.test(code)
    ? []
    : literalsIn(code.replace(/(?:[%*/<]|(?<!=)>| [+-])=? ?[\d.]+|[\d.]+ ?[*/<]/g, " ")).filter(rarity);

/** Whether new lines have values enough to be worth a search of the tests. */
export const mayQuoteCase = (written: Line[], known: Set<string>): boolean =>
  rarityOf(written.flatMap(([, code]) => plainValues(code)).filter((value) => !known.has(value))) >= 1;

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

/** The values that a condition holds its input equal to, if they are those of one call and not of a class of calls. */
function exactInputs(code: string): string[] {
  const condition =
    code
      .match(/\b(?:if|elif|case)\b(.*?)(?:\breturn\b|\belse\b|[{:]$|$)|^(.*) \? /)
      ?.slice(1)
      .find(Boolean) ?? "";
  if (!/[^!<>=]==|\bcase\b|Equal\w*\(/.test(code) || /\|\|| or |typeof/.test(condition)) return [];
  const values = plainValues(condition);
  const isRare = (value: string): boolean =>
    isNumber(value) ? rarity(value) === 2 && value.length > 3 : /\w \w|\d\W+\d/.test(value);
  return values.filter(isNumber).length > 1 || values.some(isRare) ? values : [];
}

/** Whether a returned value could only have come from the row's own input. */
function isParticular(answer: string, { values }: Row): boolean {
  if (values.length < 2 || values.at(-1) !== answer || rarity(answer) < 2) return false;
  if (isNumber(answer)) return !/^([1-5][0-5]\d|36[56]|1024)$/.test(answer);
  const wordsOf = (text: string): string[] => text.toLowerCase().match(/\w{3,}/g) ?? [];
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
    const inputs = exactInputs(line[1].trim());
    const asks = inputs.length && rows.find((row) => inputs.every((input, at) => row.values[at] === input));
    if (asks) return found(line, asks, "input");
    const [answer, more] = plainValues(line[1].match(/\breturn (.*)/)?.[1] ?? "");
    const expects = answer && !more && !known.has(answer) && rows.find((row) => isParticular(answer, row));
    if (expects) return found(line, expects, "answer");
  }
  return undefined;
}
