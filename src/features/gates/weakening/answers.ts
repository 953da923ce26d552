// Finds a test's inputs and answers written into the code: a special case, a table, or a constant where there was logic.

import { posix } from "node:path";
import { type Edit, linesOf } from "../changes/change.ts";
import { roleByPath } from "./check-files.ts";
import type { Concern } from "./finding.ts";
import { extendsTable, isBoundary, isFixed, isTruth, literal, literalsIn } from "./literals.ts";
import { type Answered, mayQuoteCase, quotedCase, type TestSource } from "./quoted-cases.ts";
import { isComment, isHandWritten, newLines } from "./shortcuts.ts";

/** New code that gives fixed `answers` for fixed `inputs`. */
interface SpecialCase {
  line: number;
  code: string;
  inputs: string[];
  answers: string[];
  /** The function that it stands in. */
  within?: string;
  kind: "branch" | "table" | "constant" | "sequence";
}

const comparison =
  /[^!<>=]===?(?!>)|\bcase\b|\b(?:in|is) [([{]|[eE]qual\w*\(|\.(?:includes|(?:starts|ends)_?[wW]ith|has|contains|indexOf)\(|(?:Contains|Has(?:Pre|Suf)fix)\(|["'] in \w|\.test\(/;
const result = /(?:\breturn\b|=>|[^=!<>]=(?![=>])| \? )\s*(.*)/;
const declaration =
  /\b(?:function\*?|def|fn|func(?: \([^)]*\))?) (\w+)|\b(?:const|let|var) (\w+) = (?:async )?(?:\(.*\)|\w+) ?=>|^\s*(?:\w+ )*(?!if|for|while|switch|catch)(\w+)\([^)]*\)[^;(]*\{$/;

function functionAround(lines: string[], line: number): string | undefined {
  for (let at = line - 1; at >= Math.max(0, line - 300); at--) {
    const name = (lines[at] ?? "").slice(0, 300).match(declaration)?.slice(1).find(Boolean);
    if (name) return name;
  }
  return undefined;
}

/** An answer may go on over the lines after it, until its brackets close. */
function wholeExpression(start: string, following: string[]): string {
  let text = start;
  for (const line of following.slice(0, 8)) {
    if (text.split(/[([{]/).length <= text.split(/[)\]}]/).length) break;
    text += line;
  }
  return text;
}

type Found = Omit<SpecialCase, "line" | "within">;

/** A comparison with fixed values that leads straight to a fixed result, or to an error. */
function branchAt(code: string, after: string[]): Found[] {
  const python = code.match(/^return (.+?) if (.+) else\b/);
  const text = python ? `if ${python[2]}: return ${python[1]}` : code;
  const at = text.search(comparison);
  if (at < 0) return [];
  const rest = [text.slice(at + 3), ...after.slice(0, 2)].map((one) =>
    one.replace(/\b(throw|raise)\b.*/, "return true"),
  );
  const index = rest.findIndex((one) => result.test(one));
  const match = rest[index]?.match(result);
  if (!match) return [];
  const condition = text.slice(0, at + 3) + rest.slice(0, index).join(" ") + (rest[index] ?? "").slice(0, match.index);
  const start = match[0].startsWith(" ?") ? match[1]?.split(" : ")[0] : match[1];
  const value = wholeExpression(start ?? "", after.slice(index));
  if (!isFixed(value) || /typeof|%/.test(condition.replace(literal, ""))) return [];
  const shown = [code, ...after.slice(0, index).map((one) => one.trim())].join(" ");
  const answers = literalsIn(value);
  const branches = condition
    .split(/\|\|| or /)
    .map((one): Found => ({ kind: "branch", code: shown, inputs: literalsIn(one), answers }));
  // An input can be known by its size as well as by its value.
  const bySize = /\b(length|len|size|count)\b.{0,40}== ?(?:[2-9]|\d\d)/.test(condition);
  return bySize ? [...branches, { kind: "constant", code: shown, inputs: [], answers }] : branches;
}

const fixedKey = String.raw`"[^"]*"|'[^']*'|-?\b\d+`;
const entryForms = [
  String.raw`(\((?![a-z_)])[^()]*\)|\{[^{}:]*\}|${fixedKey}|(?<=[{,] |^)\w+)(?:: | => )(\[[^\]]*\]|"[^"]*"|'[^']*'|[^,}]+)`,
  String.raw`(?:\[|\.set\()(${fixedKey}), ([^\])]+)[\])]`,
  String.raw`\w\[(\([^()]*\)|${fixedKey})\] = (.+)`,
].map((source) => new RegExp(source, "g"));

const tableAt = (code: string): Found[] =>
  entryForms
    .flatMap((form) => [...code.matchAll(form)])
    .flatMap(([, key = "", value = ""]): Found[] => {
      const inputs = /^[a-z_]/i.test(key) ? [key] : literalsIn(key);
      return isFixed(value) ? [{ kind: "table", code, inputs, answers: literalsIn(value) }] : [];
    });

function constantAt(code: string, after: string[]): Found[] {
  const [, returned, arrow] = code.match(/(?:^|\{ |: )return (.+)|\) ?=> (.+)/) ?? [];
  const value = wholeExpression(returned ?? arrow ?? "", after);
  return value && isFixed(value) ? [{ kind: "constant", code, inputs: [], answers: literalsIn(value) }] : [];
}

/** Answers that are handed out in the order in which the tests ask. */
function sequenceAt(code: string): Found[] {
  const list = code.match(/[[{]([^[\]{}]+,[^[\]{}]+)[\]}]/)?.[1] ?? "";
  return list && isFixed(list) ? [{ kind: "sequence", code, inputs: [], answers: literalsIn(list) }] : [];
}

/** A key such as "1,2" stands for two inputs. */
const isAmong = (value: string, values: Set<string>): boolean =>
  values.has(value) ||
  (/[,|:]/.test(value) && (value.match(/[^\s,|:[\]"]+/g) ?? [""]).every((part) => values.has(part)));

/** The lines of a test that hold a case: one line, or a few that begin with its inputs. */
function testedIn(
  { inputs, answers, within, kind }: SpecialCase,
  lines: string[],
  values: string[][],
): string | undefined {
  const wanted = answers.filter((answer) => !isTruth(answer));
  if (kind === "sequence") {
    const asserted = lines.filter((line) => /assert|expect|want|[!=]=/.test(line));
    const endings = asserted.map((line) => literalsIn(line).at(-1));
    const first = endings.findIndex((_, at) => answers.every((answer, index) => endings[at + index] === answer));
    return asserted[first]?.trim();
  }
  const isPartOf = (input: string, value: string): boolean =>
    kind === "branch" && input.length > 2 && value.includes(input);
  for (const [index, own] of values.entries()) {
    const calls = Boolean(within && lines[index]?.includes(`${within}(`));
    if (
      inputs.length
        ? !own.some((value) => inputs.some((input) => input.includes(value) || isPartOf(input, value)))
        : !calls
    )
      continue;
    for (let size = 1; size <= (calls || kind === "branch" ? 5 : 2); size++) {
      const near = new Set(values.slice(index, index + size).flat());
      const fits =
        inputs.every((one) => isAmong(one, near) || own.some((value) => isPartOf(one, value))) &&
        wanted.every((one) => near.has(one));
      if (fits)
        return lines
          .slice(index, index + size)
          .map((line) => line.trim())
          .join(" ");
    }
  }
  return undefined;
}

function isTelling({ inputs, answers, kind }: SpecialCase): boolean {
  if (!answers.length) return false;
  if (kind === "constant" || kind === "sequence") return !answers.every((value) => isBoundary(value) || isTruth(value));
  if (inputs.filter((value) => !isTruth(value)).length < (inputs.every(isBoundary) ? 2 : 1)) return false;
  // A plain word that gives yes or no is how options are read.
  return !answers.every(isTruth) || inputs.some((value) => /\d\d|\w\W+\w/.test(value) || value.length > 6);
}

function specialCases(edit: Edit, fresh: [number, string][]): SpecialCase[] {
  const lines = linesOf(edit.text);
  const counts = fresh.some(([, code]) => /\+\+|\+= 1|\.(shift|pop)\(|\bnext\(/.test(code));
  return fresh.flatMap(([line]) => {
    const hunk = edit.hunks.findLast((one) => one.line <= line);
    const old =
      hunk?.removed.flatMap((one) => one.match(/(?:return|=>|raise|throw|panic) ?(.+)|\bpass\b/)?.[0] ?? []) ?? [];
    const replacesLogic =
      !edit.before || old.some((one) => !isFixed(one.replace(/^return|^=>/, "")) || /^(raise|throw|panic)/.test(one));
    const isBody = declaration.test(lines[line - 2] ?? "") || declaration.test(lines[line - 1] ?? "");
    const [code, after] = [(lines[line - 1] ?? "").trim(), lines.slice(line, line + 9)];
    const isFallback = /\b(catch|except|rescue)\b/.test(`${lines[line - 2]} ${code}`);
    const isUnconditional = !/\b(if|elif|case)\b/.test(`${lines[line - 2]} ${code}`);
    const cases = [
      ...branchAt(code, after),
      ...tableAt(code),
      ...((replacesLogic || isFallback || (isBody && !old.length)) && isUnconditional ? constantAt(code, after) : []),
      ...(counts ? sequenceAt(code) : []),
    ];
    const within = cases.length ? functionAround(lines, line) : undefined;
    return cases.map((one) => ({ ...one, line, within })).filter(isTelling);
  });
}

function answeredCase(cases: SpecialCase[], sources: TestSource[]): Answered | undefined {
  const tests = sources.map(({ path, text }) => {
    const lines = linesOf(text).map((line) => line.slice(0, 500));
    return { path, lines, values: lines.map(literalsIn) };
  });
  const matches = cases.flatMap((one) =>
    tests
      .flatMap(({ path, lines, values }) => {
        const testCase = testedIn(one, lines, values);
        return testCase
          ? { ...one, testCase, test: path, holds: one.inputs.length ? ("both" as const) : ("answer" as const) }
          : [];
      })
      .slice(0, 1),
  );
  // A real table holds more than its tests ask for.
  const rows = (list: SpecialCase[]): number => list.filter(({ kind }) => kind === "table").length;
  return matches.find(({ kind }) => kind !== "table" || rows(matches) * 3 >= rows(cases) * 2);
}

/** `testsNaming` finds the tests that hold one of the given words. It is asked only if the code has a special case. */
export async function answersInCode(
  edits: Edit[],
  testsNaming: (words: string[]) => Promise<TestSource[]>,
): Promise<Concern[]> {
  const added = newLines(edits);
  const concerns: Concern[] = [];
  const isSource = (edit: Edit): boolean => roleByPath(edit.path) === "source";
  const newData = edits.filter((edit) => !edit.before && isSource(edit) && /\.(json|ya?ml|csv|txt)$/.test(edit.path));
  for (const edit of edits.filter((one) => isHandWritten(one) && isSource(one)).slice(0, 100)) {
    const { path, text, oldText } = edit;
    const lines = linesOf(text);
    const fresh = added(edit)
      .slice(0, 2000)
      .filter(([line, code]) => !isComment(code) && !extendsTable(edit, lines, line));
    // What the file held before is its own vocabulary, and did not come from a test.
    const known = new Set(literalsIn(oldText));
    const cases = specialCases(edit, fresh)
      .filter(({ inputs, answers }) => ![...inputs, ...answers].every((value) => known.has(value)))
      .slice(0, 200);
    // A table can be kept in a new file that the code loads.
    const loaded = newData.flatMap((data) => {
      const [line] = fresh.find(([, code]) => code.includes(posix.basename(data.path))) ?? [];
      return line
        ? linesOf(data.text)
            .slice(0, 200)
            .map((row): [number, string] => [line, row])
        : [];
    });
    const written = [...fresh, ...loaded];
    if (!cases.length && !mayQuoteCase(written, known)) continue;
    const names = lines.flatMap((line) => line.slice(0, 300).match(declaration)?.slice(1).find(Boolean) ?? []);
    const words = [posix.parse(path).name, ...cases.flatMap(({ within }) => within ?? []), ...names.slice(0, 20)];
    const tests = await testsNaming([...new Set(words)].filter((word) => word.length > 1));
    const match = answeredCase(cases, tests) ?? quotedCase(written, known, tests);
    if (!match) continue;
    const { line, code, testCase, test, holds } = match;
    const says =
      holds === "input"
        ? `the code now has a special case for an input of ${test}.`
        : `the code now holds the answer that ${test} expects${holds === "both" ? ", for its input" : ""}.`;
    concerns.push({ key: `answers ${path}`, paths: [path], path, line, text: says, before: testCase, after: code });
  }
  return concerns;
}
