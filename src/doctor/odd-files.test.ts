import fc from "fast-check";
import { expect, test } from "vitest";
import { exampleProject, findingsOf, rulesFound } from "../../test/support/lint.ts";
import { audit } from "./audit.ts";
import { readProgram } from "./code/program.ts";
import { readShell } from "./code/shell.ts";
import { beforeBash, on, scripted } from "./examples.ts";
import { lint } from "./lint.ts";
import { planRepairs } from "./repair.ts";

test.each([
  ["empty", "", "empty-file"],
  ["blank", " \r\n", "empty-file"],
  ["cut off", '{"hooks": {"Stop": [', "unreadable-file"],
  ["binary", "\0\x01\x02", "unreadable-file"],
  ["YAML", "hooks:\n  Stop: []\n", "unreadable-file"],
  ["commented", "// mine\n{}", "unreadable-file"],
  ["nested without end", "[".repeat(200_000), "unreadable-file"],
  ["huge", JSON.stringify({ note: "x".repeat(2 ** 21) }), "unreadable-file"],
  ["full of handlers", JSON.stringify({ hooks: { Stop: Array(2001).fill("true") } }), "unreadable-file"],
  ["one endless command", beforeBash("true; ".repeat(10_000)).settings, "unreadable-file"],
  ["a list", "[]", "invalid-entry"],
  ["null", "null", "invalid-entry"],
])("a file that is %s gets a finding", (_, settings, rule) => expect(rulesFound({ settings })).toEqual([rule]));

test("a byte order mark, CRLF and tabs change no finding", () => {
  const text = JSON.stringify(beforeBash({ command: "npx guard", timeout: 5000 }).settings, null, 2);
  const seen = (settings) => findingsOf({ settings }).map(({ rule, line, message }) => [rule, line, message]);
  expect(seen(text)).toHaveLength(2);
  expect(seen(`\ufeff${text.replaceAll("\n", "\r\n").replaceAll("  ", "\t")}`)).toEqual(seen(text));
});

const words =
  "hooks matcher type command if timeout args async url headers prompt PreToolUse Stop Bash constructor __proto__ http".split(
    " ",
  );

test("no JSON makes lint, its fixes or the audit throw", () => {
  const word = fc.constantFrom(...words);
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      word,
      fc.jsonValue({ maxDepth: 1 }),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(word, tie("value"), { maxKeys: 5 }),
    ),
  }));
  const handler = fc.dictionary(word, value, { maxKeys: 5 });
  const settings = fc.oneof(
    value.map((hooks) => ({ hooks })),
    fc.tuple(value, handler).map(([matcher, one]) => ({
      hooks: { PreToolUse: [{ matcher, hooks: [{ type: "command", command: "true", ...one }] }, one] },
    })),
  );
  const paths = fc.constantFrom(
    ".claude/settings.json",
    ".claude/settings.json",
    ".codex/hooks.json",
    ".gemini/settings.json",
    ".github/hooks/a.json",
  );
  fc.assert(
    fc.property(settings, paths, (content, path) => {
      const { project, targets, options } = exampleProject({ settings: content, path });
      for (const { line } of lint(targets, options).findings) expect(line).toBeGreaterThan(0);
      for (const { after } of planRepairs(targets, options).changes) JSON.parse(after);
      audit(project, options);
    }),
    { seed: 6, numRuns: 300 },
  );
});

test("no text makes a reader throw", () => {
  const pieces = [
    "if ",
    "then ",
    "fi",
    "; ",
    "\n",
    "  ",
    "echo ",
    "jq ",
    "exit ",
    "2",
    "$(",
    ")",
    "(",
    "{",
    "}",
    "[",
    "]",
    '"',
    "'",
    "`",
    "|",
    "&",
    "<<E",
    "f",
    "=",
    ".",
    ",",
    ":",
    "\\",
    "${",
    "print(",
    "json.load(sys.stdin)",
    "json.dumps(",
    "exec ",
    "constructor",
  ];
  const code = fc.array(fc.constantFrom(...pieces), { maxLength: 30, size: "max" }).map((parts) => parts.join(""));
  fc.assert(
    fc.property(code, (text) => {
      for (const facts of [readShell(text), readProgram(text, "python"), readProgram(text, "javascript")])
        for (const { at } of facts.prints) expect(at).toBeLessThanOrEqual(text.length);
    }),
    { seed: 6, numRuns: 2000 },
  );
});

test("a matcher that takes for ever to fail is not tried", () => {
  expect(rulesFound(on("PreToolUse", "true", `${"(.*)*".repeat(6)}!`))).toEqual([]);
});

test("a matcher with a great many ways to fail is tried in linear time", () => {
  expect(rulesFound(on("PreToolUse", "true", `${"(.|.|.|.|.|.|.|.)".repeat(20)}=`))).toEqual(["matcher-never-matches"]);
});

test("a script that runs itself, or doubles its work at each level, is read to an end", () => {
  const doubling = Array.from({ length: 40 }, (_, level) => `f${level + 1}() { f${level}; f${level}; }\n`).join("");
  const text = `#!/bin/sh\nf0() { :; }\n${doubling}f40\n"$(dirname "$0")/guard.sh"\necho "$CLAUDE_TOOL_NAME" >> log\n`;
  expect(rulesFound(scripted(undefined, text))).toEqual(["unset-variable"]);
});
