import { sha256 } from "../../../lib/hash.ts";

/** One test, or what stands before the first. Hashes only, but for a title that is dropped before it is stored. */
export interface TestShape {
  name: string;
  body: string;
  assertions: string[];
  title?: string;
}

export interface TestFileShape {
  tests: TestShape[];
  skips: number;
  focuses: number;
}

const anyOf = (flags: string, ...patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join("|"), flags);

const code = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|scala|cs|php|swift|exs?|c|cc|cpp|dart|sh|bats)$/;
const testPath =
  /(^|\/)(tests?|specs?|__tests__|e2e)\/|(^|[/._-])(tests?|specs?|cy)([._-][^/]*)?\.\w+$|[a-z\d](Tests?|Spec|IT)\.\w+$|\.(rs|bats)$/;

/** Rust keeps its tests in the files that they test. */
export const mayHoldTests = (path: string): boolean =>
  code.test(path) && testPath.test(path) && !/(^|\/)(node_modules|fixtures|testdata)\//.test(path);

const opening = anyOf(
  "gm",
  /(?<![\w.$])(?:t\.|Deno\.)?[xf]?(?:it|test|specify|scenario)(?:\.\w{1,20}(?:\([^\n]{0,300}?\)(?=\())?){0,3}[( ]\s{0,80}(?<quoted>(?<quote>["'`])[^\n]{0,300}?\k<quote>)/,
  /^[ \t]{0,40}(?:async |public )?(?:def|func|function) (?<named>[tT]est\w*)/,
  /(?:#\[(?:\w+::)?test\b|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b)[^{]{0,300}?(?:fn|void|fun|Task) (?<marked>\w+|`[^`\n]+`)/,
  /^TEST(?:_F|_P|_CASE)?\((?<macro>[^)\n]{1,200})/,
);

const assertion = anyOf(
  "g",
  /(?<![\w$])(?:expect(?:\.\w+)?\s?[({]|(?:debug_)?[aA]ssert\w*(?:\.\w+)*!?\s?\(|assert(?:_\w+)? (?!from\b|=)|refute\b)/,
  /\.should\b|\b(?:t\.(?:Error|Fatal|Fail|is|not|true|false|ok|equal|deepEqual|throws)\w*|require\.[A-Z]\w+|pytest\.raises|(?:EXPECT|ASSERT)_\w+|XCTAssert\w*|(?:deep)?[sS]trictEqual)\(/,
);

const skip = anyOf(
  "gm",
  /\b(?:it|test|describe|suite|context|specify|t|this|ctx)(?:\.\w+)?(?:\.(?:skip|skipIf|todo|fixme|fails|failing)\b|\[["']skip["']\])/,
  /(?<![\w.])x(?:it|test|describe|context|specify)[( .]|[{,] ?(?:skip|todo): ?(?:true|["'`])|^[ \t]{0,40}(?:skip|pending)(?:[ (]["']|$)/,
  /\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail)\(|@(?:unittest\.)?(?:skip\w*|expectedFailure)\b|\.skipTest\(|raise (?:unittest\.)?SkipTest/,
  /\bt\.Skip(?:f|Now)?\(|#\[ignore\b|@(?:Disabled|Ignore)\b|\[Ignore\b|\(Skip ?=|markTestSkipped|\bDISABLED_|GTEST_SKIP|@tag :skip/,
);

const focus =
  /\b(?:it|test|describe|suite|context|specify)(?:\.\w+)?\.only\b|(?<![\w.]|def )f(?:it|describe|context)[( ]["'`]|[{,] ?(?:only|focus): ?true/g;

/** A test that is commented out is gone. */
const withoutComments = (source: string): string =>
  source.replace(
    /^[ \t]{0,80}\/\*[\s\S]*?(?:\*\/|(?![\s\S]))|(?:^|[ \t])(?:\/\/|#(?![[!]))(?:[ \t].*|(?<=\/).*)/gm,
    "",
  );

/** A formatter changes spaces, quotes and trailing commas, and no test by that. */
const hashOf = (text: string): string => sha256(text.replace(/[\s"'`,;()]/g, "")).slice(0, 8);

const vacuous = /^(?:expect\((true|\d+)\)\.to\w+\(\1?\)|assert(?:\.ok|True|!)?[ (](?:true|True|1)\b\)?;?\s*$)/;

/** A return that stands just before an assertion, under no condition, skips the rest of the test. */
const earlyReturn =
  /^([ \t]{0,40})(?:if \(true\) )?return;?\r?\n\s{0,80}?^\1(?:await |const |let |expect|assert|self\.)/gm;

/** Tests of linters, and tests' own titles, speak of skipping without doing it. */
const withoutStrings = (text: string): string =>
  text.replace(/(["'`])(?:\\.|(?!\1)[^\\\n]){0,300}\1/g, (literal) =>
    literal.slice(1, -1) === "skip" ? literal : '""',
  );

const assertionsIn = (text: string): string[] =>
  [...text.matchAll(assertion)]
    .map(({ index }) => text.slice(index, index + 200).split("\n", 1)[0] ?? "")
    .filter((line) => !vacuous.test(line))
    .map(hashOf);

/** Reads the usual frameworks' tests by their look. Nothing is parsed or run. */
export function testShapeOf(path: string, source: string): TestFileShape {
  const text = withoutComments(source);
  const openings = [...text.matchAll(opening)];
  const tests = openings.map((match, index): TestShape => {
    const { quoted, named, marked, macro } = match.groups ?? {};
    const title = quoted?.slice(1, -1) ?? named ?? marked ?? macro ?? "";
    const body = text.slice(match.index + match[0].length, openings[index + 1]?.index);
    return { title, name: hashOf(title), body: hashOf(body), assertions: assertionsIn(body) };
  });
  // A plain script of assertions has no test to name. In Rust, what stands before the tests is the program.
  const loose = path.endsWith(".rs") ? [] : assertionsIn(text.slice(0, openings[0]?.index));
  const bare = withoutStrings(text);
  const count = (pattern: RegExp): number => bare.match(pattern)?.length ?? 0;
  return {
    tests: [...(loose.length ? [{ name: "", body: "", assertions: loose }] : []), ...tests],
    skips: count(skip) + count(earlyReturn),
    focuses: count(focus),
  };
}
