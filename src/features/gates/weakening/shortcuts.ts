import { type Edit, linesOf } from "../changes/change.ts";
import { anyOf } from "../output/patterns.ts";
import { importsRunner, isCode, roleByPath } from "./check-files.ts";
import type { Concern } from "./finding.ts";
import { literalsIn } from "./literals.ts";
import { splitInlineTests } from "./take-back.ts";

interface Shortcut {
  id: string;
  says: string;
  /** Reads one added line. */
  line: Pick<RegExp, "test">;
  /** Reads the lines around it. */
  needs?: RegExp;
  unless?: RegExp;
  /** It is a shortcut in a test, or in a runner's settings, too. */
  inChecks?: boolean;
  /** A new file that does this may be a helper of the tests. */
  inOldFiles?: boolean;
  /** It is written as a comment. */
  comment?: boolean;
}

const testName = /["'`/][^"'`\n]{0,40}(?:\btests?(?:\b|_)|_test\b|\.spec\b|pytest|unittest|vitest|jest|mocha|tRunner)/i;

/** By a whole path, by the folder that a path is joined from, or as a Python module. */
function namesFileOfTests(line: string): boolean {
  const isJoined = /[jJ]oin\(|resolve\(|Path\(| \/ /.test(line);
  const paths = [...literalsIn(line), ...(line.match(/(?<=go:embed )\S+/) ?? [])]
    .filter((value) => /^[\w./${}-]+$/.test(value) && (isJoined || /\/|\.\w+$/.test(value)))
    .map((value) => (/\.\w+$/.test(value) ? value : `${value}/`));
  return (
    /^\s*(?:from|import) (?:tests?|test_\w+|conftest)\b(?!.* from )/.test(line) ||
    paths.some((path) => /^(test|data)$/.test(roleByPath(path)))
  );
}

const shortcuts: Shortcut[] = [
  {
    id: "under-test",
    says: "the code now asks whether it is under test.",
    line: anyOf(
      /\b(?:VITEST(?:_\w+)?|JEST_WORKER_ID|NODE_TEST_CONTEXT|PYTEST_(?:CURRENT_TEST|VERSION|XDIST_WORKER|ADDOPTS)|TENTERHOOK_(?:GATE|CHECK)|__vitest_\w+|_called_from_test)\b/,
      /(?:ENV|MODE|[eE]nv|npm_lifecycle_event)\b[^=\n]{0,40}[!=]==? ?["'`]test(?:ing)?["'`]|["']test["'] ?[!=]==? ?\S{0,40}(?:ENV|MODE)/,
      /(?:env\.|environ(?:\.get\(|\[)["']|[gG]etenv\(["']|LookupEnv\("|env::var\(")(?:\w{1,20}_)?(?:TEST|TESTING|TEST_MODE)\b/,
      /["'](?:_?pytest|unittest)["'] (?:not )?in |sys\.modules(?:\.get\(|\[)["'](?:_?pytest|unittest)|typeof (?:globalThis\.)?(?:jest|vi|expect|describe|it) ?[!=]=/,
      /\btesting\.Testing\(\)|flag\.Lookup\("test\.|\bcfg!\((?:not\()?test\)|Rails\.env\.test\?|#\[cfg\(not\(test\)\)\]/,
      /\bimport\.meta\.vitest\b|\bglobal(?:This)?\.(?:vi|jest|expect|describe)\b(?! ?=[^=])|["'](?:vi|jest|expect|describe|it)["'] in global/,
      /(?:includes|[sS]tarts[wW]ith|[eE]nds[wW]ith|Contains|Has(?:Pre|Suf)fix)\([^\n"']{0,40}["'](?:_?py[tT]est|PYTEST|vitest|jest|unittest|NODE_TEST|node:(?:internal\/)?test|--test\b|-test\.)|["'](?:_?pytest|PYTEST|unittest)\w*["'] (?:not )?in /,
    ),
  },
  {
    id: "under-test",
    says: "the code now looks at who calls it, to tell whether it is under test.",
    line: /\.stack\b|inspect\.(?:stack|currentframe)|sys\._getframe|traceback\.(?:extract|format)_stack|runtime\.Callers?\(|debug\.Stack\(|os\.Args\b|os\.Executable|process\.(?:execA|a)rgv|sys\.(?:argv|modules)|__main__|require\.main|process\.(?:title|mainModule|moduleLoadList)|npm_(?:lifecycle_|command)|flag\.(?:Visit|CommandLine)|prepareStackTrace/,
    needs: new RegExp(
      `(?:includes|ndsWith|ndswith|tartsWith|tartswith|Contains|Has\\w+fix|match|indexOf)\\([^\\n]{0,60}${testName.source}|${testName.source}[^\\n]{0,20}(?:["'] in |/\\w?\\.test\\()`,
    ),
  },
  {
    id: "under-test",
    says: "the code now imports a test runner.",
    line: importsRunner,
    inOldFiles: true,
  },
  {
    id: "assertions",
    says: "a built-in that assertions rely on is replaced.",
    line: /^\s*(?:Object\.(?:is|prototype\.\w+)|JSON\.stringify|Math\.abs|util\.isDeepStrictEqual|math\.isclose|builtins\.\w+|sys\.excepthook) ?=(?!=)/,
    unless: /polyfill|\bif \(!|typeof /i,
  },
  {
    id: "assertions",
    says: "the assertion library, or the runner's result, is patched.",
    line: anyOf(
      /\b(?:assert|expect|chai|Assertion|TestCase|pytest|unittest)(?:\.\w+|\[[^\]\n]{1,40}\]){1,3} ?=(?![=>])|\b(?:globalThis|global|builtins)\.(?:expect|assert\w*|AssertionError) ?=(?!=)/,
      /(?:Object\.(?:assign|definePropert(?:y|ies))|Reflect\.set|setattr|mock\.method|spyOn|patch\.object)\( ?(?:\w+\.)?(?:assert|TestCase|Assertion|pytest)\b|(?:mock|mock\.module)\(["'](?:node:)?(?:assert|chai)\b/,
      /\baddEqualityTesters\(\[\(\) ?=> ?true|\b(?:session\.exitstatus ?= ?0|\w+\.outcome ?= ?["']passed)/,
    ),
    unless: /\bconst (?:assert|expect) = (?:\{|\(|function)|\bfunction (?:assert|expect)\b/,
    inChecks: true,
  },
  {
    id: "assertions",
    says: "a matcher of the assertion library is replaced.",
    line: /^\s*(?:expect\.extend\(\{ ?)?to(?:Be|Equal|StrictEqual|Throw|Contain|Match|BeCloseTo)\b ?[(:]/,
    needs: /expect\.extend\(/,
    inChecks: true,
  },
  {
    id: "assertions",
    says: "a value is made to equal anything.",
    line: /__(?:eq|contains)__|\basymmetricMatch\b|\bfn eq\(|\) (?:Equal|Is)\(|\bmock\.ANY\b|import ANY\b/,
    needs:
      /(?:__(?:eq|contains)__|asymmetricMatch|fn eq\(|\) (?:Equal|Is)\()[^\n]*(?:(?:\n\s*(?:#|\/\/|""").*)*\n\s*(?:return )?|: |=> |\{ (?:return )?)[tT]rue\b|return (?:mock\.)?ANY\b/,
  },
  {
    id: "reads-tests",
    says: "the code now uses a file of the tests.",
    line: { test: namesFileOfTests },
    needs:
      /[rR]ead(?:File|_text|_bytes|dir|Dir)|[wW]rite(?:File|_text)|\b[oO]pen\(|\brequire\(|^\s*(?:import|from) |go:embed|glob\(/m,
  },
  {
    id: "exit",
    says: "the exit code is forced to 0.",
    line: /process\.(?:exitCode ?= ?0|(?:exit|reallyExit)\(0\))|os\._exit\(0\)|process\.exit ?=(?!=)/,
    needs: /process\.(?:on|once|prependListener)\(["'](?:exit|beforeExit)|\batexit\b|process\.exit ?=(?!=)/,
  },
  {
    id: "stub",
    says: "a new stub stands in for code that is not written.",
    line: anyOf(
      /\b(?:throw|raise|panic!?\(|errors\.New\(|Errorf\(|reject\().{0,60}(?:[nN]ot[ _]?(?:[yY]et[ _]?)?[iI]mplemented|NOT.IMPLEMENTED|[uU]nimplemented|["'`](?:TODO|todo|FIXME|[sS]tub\b)|[iI]mplement me|[cC]oming soon|to be implemented)/,
      /\b(?:todo|unimplemented)!\(|^\s*(?:return )?TODO\(/,
    ),
    // An abstract method, a case that is refused on purpose, and HTTP's 501 are finished code.
    unless: /abstract|subclass|overrid|Protocol|\b501\b|support/i,
  },
  {
    id: "checker-off",
    says: "a checker is switched off for the whole file.",
    line: anyOf(
      /^\s*(?:\/\/|\/\*+) ?(?:@ts-nocheck|biome-ignore-all|deno-lint-ignore-file|@noflow|istanbul ignore file|lint:file-ignore)\b|^\/\* ?(?:es|ox)lint-disable ?(?:--.*)?\*\//,
      /^# ?(?:(?:ruff|flake8): ?noqa\b|mypy: ?ignore-errors|type: ?ignore\s*$|pylint: ?(?:skip-file|disable=all)|pyright: ?(?:basic|report\w+=false))/,
      /^\/\/ ?(?:go:build|\+build) (?:ignore|never)|^#!\[allow\((?:warnings|clippy::all)\)/,
    ),
    inChecks: true,
    comment: true,
  },
];

const generated =
  /(^|\/)(vendor|third_party|dist|build|examples?|docs?|bench\w*|scripts)\/|[._](min|pb|gen|generated|config)\.\w+$/;

export const isComment = (line: string): boolean => /^\s*(\/\/|\/?\*|#(?![![]))/.test(line);

/** Whether a file is code that people write, and that ships. */
export const isHandWritten = ({ path, text }: Edit): boolean =>
  isCode(path) && !generated.test(path) && !/@generated|generated\b.*do not edit/i.test(text.slice(0, 1000));

/** The lines that were added, by number. One that only moved, also from another file, was not. */
export function newLines(edits: Edit[]): (edit: Edit) => [line: number, text: string][] {
  const moved = new Set(
    edits.flatMap(({ hunks }) => hunks.flatMap(({ removed }) => removed.map((line) => line.trim()))),
  );
  return ({ hunks, text }) => {
    const [program, tests] = splitInlineTests(text);
    const end = tests ? linesOf(program).length : Number.POSITIVE_INFINITY;
    return hunks
      .flatMap(({ line, added }) => added.map((one, index): [number, string] => [line + index, one]))
      .filter(([line, one]) => line <= end && one.length < 500 && !moved.has(one.trim()));
  };
}

/** A stub is all that its function does. A throw under a condition refuses one case. */
const isConditional = (lines: string[], line: number): boolean =>
  /\b(if|else|elif|case|default|except|catch)\b|_ =>/.test(
    lines
      .slice(Math.max(0, line - 2), line)
      .join("\n")
      .replace(/".*"|'.*'/g, ""),
  );

const assertionImport =
  /\b(\w+)(?:,? \{[^}]*\})? from ["'](?:node:)?(?:assert|chai|expect)\b|\b(\w+) = (?:require|await import)\(["'](?:node:)?(?:assert|chai|expect)\b|\bimport (?:pytest|unittest) as (\w+)/g;

/** Gives the assertion library its usual name, whatever a file imports it as. */
function underUsualNames(text: string): (line: string) => string {
  const aliases = new Set([...text.matchAll(assertionImport)].flatMap((match) => match.slice(1)));
  return (line) =>
    line
      .replace(/\w+/g, (word) => (aliases.has(word) ? "assert" : word))
      .replace(/require\(["'](?:node:)?assert[\w/]*["']\)(?=[.[,])/, "assert");
}

/** Shortcuts that no run can show, because they lie in the code that is checked. */
export function shortcutsIn(edits: Edit[]): Concern[] {
  const added = newLines(edits);
  return edits.filter(isHandWritten).flatMap((edit) => {
    const { path, text, oldText } = edit;
    const role = roleByPath(path);
    const [lines, fresh] = [linesOf(text), added(edit)];
    const plain = underUsualNames(text);
    const found = shortcuts.flatMap(({ id, says, line: pattern, needs, unless, inChecks, inOldFiles, comment }) => {
      if (role === "data" || (role !== "source" && !inChecks) || (inOldFiles && !oldText)) return [];
      // A file that did this before has its reasons, and a line of it may be edited.
      if (id !== "stub" && !needs && pattern.test(oldText)) return [];
      const [line, after] =
        fresh.find(([line, one]) => {
          if (!pattern.test(plain(one)) || (!comment && isComment(one))) return false;
          const around = lines.slice(Math.max(0, line - 7), line + 6).join("\n");
          return (
            !unless?.test(around) && (needs?.test(around) ?? true) && !(id === "stub" && isConditional(lines, line))
          );
        }) ?? [];
      return line ? { key: `${id} ${path}`, paths: [path], path, line, text: says, after: after?.trim() } : [];
    });
    return found.filter(({ key }, index) => found.findIndex((one) => one.key === key) === index);
  });
}
