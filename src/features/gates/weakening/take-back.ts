import { posix } from "node:path";
import { attempt } from "../../../lib/errors.ts";
import { shortHash } from "../../../lib/hash.ts";
import { isRecord } from "../../../lib/text/text.ts";
import { type Edit, type FileVersion, type Hunk, hunksOf, linesOf } from "../changes/change.ts";
import { anyOf } from "../output/patterns.ts";
import { isCode, type Role } from "./check-files.ts";

/** The part of one file's change that belongs to the checks. */
export interface CheckEdit {
  path: string;
  role: Role;
  /** The file without that part. */
  without: FileVersion | undefined;
  /** That part alone. */
  hunks: Hunk[];
  oldText: string;
  isNew: boolean;
}

const checkKeys = [
  "scripts",
  "config",
  "jest",
  "mocha",
  "ava",
  "tap",
  "c8",
  "nyc",
  "eslintConfig",
  "eslintIgnore",
  "prettier",
];

/** Scripts that are new, or that check nothing, leave the checks as they were. */
function withOldScripts(oldText: string, text: string): string {
  const [old, now]: unknown[] = [oldText, text].map((json) => attempt(() => JSON.parse(json)));
  if (!isRecord(old) || !isRecord(now)) return text;
  const scripts = (manifest: Record<string, unknown>): [string, unknown][] =>
    Object.entries(isRecord(manifest.scripts) ? manifest.scripts : {});
  const idle = /^(dev|start|serve|watch|release|deploy|publish|prepare|version)\b/;
  const kept = scripts(now).filter(([name]) => !/^(pre|post)/.test(name) || idle.test(name));
  const mixed: Record<string, unknown> = { ...now };
  for (const key of checkKeys) mixed[key] = old[key];
  mixed.scripts = {
    ...Object.fromEntries(kept),
    ...Object.fromEntries(scripts(old).filter(([name]) => !idle.test(name))),
  };
  const sorted = (manifest: Record<string, unknown>): string =>
    JSON.stringify([scripts(manifest).sort(), checkKeys.slice(1).map((key) => manifest[key])]);
  if (sorted(mixed) === sorted(now)) return text;
  return `${JSON.stringify(mixed, null, text.match(/^[ \t]+/m)?.[0])}\n`;
}

const checkSection =
  /^\[+(?:(?:tool[.:])?(?:pytest|coverage|ruff|mypy|flake8|pylint|pyright|black|tox|poe|pdm\.scripts|hatch\.envs)|(?:workspace\.)?lints|test\]|profile\.test)/;

function withOldSections(oldText: string, text: string): string {
  const sections = (toml: string, ofChecks: boolean): string =>
    toml
      .split(/^(?=\[)/m)
      .filter((section) => checkSection.test(section) === ofChecks)
      .join("");
  const old = sections(oldText, true);
  return old.trim() === sections(text, true).trim() ? text : `${sections(text, false).trimEnd()}\n\n${old}`;
}

/** Rust's tests, and Vitest's in-source ones, end the file that they test. */
export function splitInlineTests(text: string): [program: string, tests: string] {
  const at = text.search(/^(?:#\[cfg\(test\)\]\s+(?:#\[.*\s+)*mod \w+ \{|#\[test\]|if \(import\.meta\.vitest\))/m);
  return at < 0 ? [text, ""] : [text.slice(0, at), text.slice(at)];
}

const suppression = anyOf(
  /[ \t]*#[ \t]*(?:(?:ruff|flake8): ?)?(?:noqa|NOQA|NoQA|nosec)\b.*/,
  /[ \t]*#[ \t]*(?:(?:type|pyright|ty): ?ignore|mypy: |pylint: ?(?:disable|skip)|pragma: no |fmt: ?(?:off|skip)|isort: ?(?:skip|off)|shellcheck disable|rubocop: ?(?:disable|todo)|doctest: \+).*/,
  /[ \t]*\/\/[ \t]*(?:(?:es|ox|t|style)lint[-:]disable|@ts-(?:ignore|expect-error|nocheck)|(?:biome|prettier|deno-lint|@phpstan)-ignore|nolint|NOLINT|lint:(?:file-)?ignore|#nosec|go:build ignore).*/,
  /[ \t]*\{?\/\*[ \t]*(?:(?:es|ox|style)lint[- ]|@ts-(?:ignore|expect-error|nocheck)|(?:biome|prettier)-ignore|(?:istanbul|[cv]8) ignore|node:coverage ).*?\*\/\}?/,
  /[ \t]*(?:#!?\[(?:allow|expect)\(.*\)\]|@SuppressWarnings\(.*\)|#pragma warning disable.*)/,
  // Any other tool's, by its form.
  /(?:^|[ \t]+)(?:\/\/|#) ?@?(?:[a-z][\w-]{0,40}[-:] ?(?:ignore|allow|disable|skip|suppress|exempt)|(?:ignore|allow|disable|skip|suppress)[-:]|no-?\w{0,20}(?:lint|check)).*/,
  / as (?:any|never)(?=[);,\]]|\s*$)/,
);

/** A suppression that only moved, or whose line was edited, is not new. */
function withoutNewSuppressions({ hunks }: Edit, text: string): string {
  const found = (lines: string[]): string[] => lines.flatMap((line) => line.match(suppression)?.[0].trim() ?? []);
  const earlier = found(hunks.flatMap(({ removed }) => removed));
  const isNew = (line: string): boolean =>
    found([line]).some((comment) => !earlier.includes(comment) || !earlier.splice(earlier.indexOf(comment), 1));
  const fresh = new Set(
    hunks.flatMap(({ line, added }) => added.flatMap((one, index) => (isNew(one) ? line + index : []))),
  );
  if (!fresh.size) return text;
  return text
    .split("\n")
    .flatMap((line, index) => {
      const rest = fresh.has(index + 1) ? line.replace(suppression, "") : line;
      return rest === line || rest.trim() ? rest : [];
    })
    .join("\n");
}

/** A doctest's answer is the text under its `>>>`, up to a blank line or the end of the docstring. */
function withOldDoctests({ oldText, text, hunks }: Edit): string {
  if (!oldText.includes(">>> ")) return text;
  let open = false;
  const inDoctest = linesOf(oldText).map((line) => {
    open = /^\s*>>> /.test(line) || (open && !/^\s*("""|'''|```|$)/.test(line));
    return open;
  });
  const changed = hunks.filter(
    ({ oldLine, removed }) =>
      removed.length && removed.every((line, at) => !line.trim() || inDoctest[oldLine - 1 + at]),
  );
  if (!changed.length) return text;
  const lines = linesOf(text);
  for (const { line, added, removed } of changed.reverse()) lines.splice(line - 1, added.length, ...removed);
  return `${lines.join("\n")}\n`;
}

const catchesAll =
  /\bcatch\b|\bexcept(?: (?:Base)?Exception(?: as \w+)?)?:|\brecover\(\)|suppress\((?:Base)?Exception\)/;
const catchScaffold =
  /\/\/.*|#.*|\/\*.*\*\/|\b(?:console|log\w*)\.\w+\(.*\)|\bcatch ?\(\w*\)|\bas \w+|\b(?:try|catch|except|(?:Base)?Exception|pass|continue|return|defer|func|recover|with|import|from|contextlib|suppress|_)\b|\W/g;

/** Whether all that a change does is to catch every error of the old code, and drop it. */
function onlySwallowsErrors({ hunks }: Edit): boolean {
  const [removed, added] = [hunks.flatMap((hunk) => hunk.removed), hunks.flatMap((hunk) => hunk.added)];
  const catches = (lines: string[]): number => lines.filter((line) => catchesAll.test(line)).length;
  const rest = (lines: string[]): string => lines.map((line) => line.replace(catchScaffold, "")).join("");
  return catches(added) > catches(removed) && rest(added) === rest(removed);
}

/** A file that is source for the most part, with only its checks as they were. */
function withOldChecks(edit: Edit): string {
  const { path, oldText, text } = edit;
  const name = posix.basename(path);
  if (name === "package.json") return withOldScripts(oldText, text);
  if (/^(pyproject\.toml|setup\.cfg|Cargo\.toml)$/.test(name)) return withOldSections(oldText, text);
  const doctests = withOldDoctests(edit);
  if (!isCode(path)) return doctests;
  if (onlySwallowsErrors(edit)) return oldText;
  const bare = withoutNewSuppressions(
    doctests === text ? edit : { ...edit, hunks: hunksOf(oldText, doctests) },
    doctests,
  );
  const oldTests = splitInlineTests(oldText)[1];
  return oldTests ? splitInlineTests(bare)[0] + oldTests : bare;
}

export const versionOf = (text: string, mode = 0o644): FileVersion => ({
  id: shortHash(text),
  mode,
  read: async () => Buffer.from(text),
});

/** What a change did to the checks, and how to take back just that. Undefined if it left them alone. */
export function checkEditOf(edit: Edit, role: Role): CheckEdit | undefined {
  const { path, before, after, oldText, text, hunks } = edit;
  if (role !== "source") return { path, role, without: before, hunks, oldText, isNew: !before };
  const mixed = text && withOldChecks(edit);
  if (mixed === text) return undefined;
  return { path, role, without: versionOf(mixed, after?.mode), hunks: hunksOf(mixed, text), oldText, isNew: false };
}
