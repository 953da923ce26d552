import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { exampleProject } from "../../test/support/lint.ts";
import { beforeBash, guard, on, scripted } from "./examples.ts";
import { lint } from "./lint.ts";
import { applyRepairs, planRepairs } from "./repair.ts";
import { rules } from "./rules/index.ts";

function repaired(example) {
  const { project, file, targets, options } = exampleProject(example);
  const offered = lint(targets, options).findings.some(({ fixable }) => fixable);
  applyRepairs(planRepairs(targets, options), join(project, "../backups"));
  return { project, offered, text: readFileSync(file, "utf8"), left: lint(targets, options).findings };
}

test.each(rules)("a fix that $id offers leaves nothing to find", ({ faulty }) => {
  const { offered, left } = repaired(faulty);
  expect(left.length === 0).toBe(offered);
});

test("a flat handler is nested in the file's own layout, and its other faults are fixed too", () => {
  const saved = (lines) => `\ufeff${lines.join("\r\n")}`;
  const { text, project } = repaired({
    ...scripted(),
    plain: true,
    settings: saved([
      "{",
      '\t"model" :  "op\\u0075s",',
      '\t"hooks": {',
      '\t\t"PreToolUse": [',
      "\t\t\t{",
      '\t\t\t\t"matcher": "bash",',
      '\t\t\t\t"command": ".\\/guard.sh \\u00e9",',
      '\t\t\t\t"timeout": "5000"',
      "\t\t\t},",
      "\t\t]",
      "\t}",
      "}",
    ]),
  });
  expect(text).toBe(
    saved([
      "{",
      '\t"model" :  "op\\u0075s",',
      '\t"hooks": {',
      '\t\t"PreToolUse": [',
      "\t\t\t{",
      '\t\t\t\t"matcher": "Bash",',
      '\t\t\t\t"hooks": [',
      "\t\t\t\t\t{",
      '\t\t\t\t\t\t"type": "command",',
      '\t\t\t\t\t\t"command": "\\"$CLAUDE_PROJECT_DIR\\"/guard.sh \\u00e9",',
      '\t\t\t\t\t\t"timeout": 5',
      "\t\t\t\t\t}",
      "\t\t\t\t]",
      "\t\t\t}",
      "\t\t]",
      "\t}",
      "}",
    ]),
  );
  expect(statSync(join(project, "guard.sh")).mode & 0o777).toBe(0o755);
});

test("every wrong nesting of one hook is fixed to the same settings", () => {
  const handler = { type: "command", command: guard };
  const group = { hooks: [handler] };
  const forms = [[handler], handler, group, [guard], [{ hooks: [guard] }], [{ command: guard }]];
  fc.assert(
    fc.property(fc.constantFrom(...forms), fc.boolean(), fc.constantFrom(0, 2, 4, "\t"), (form, bare, indent) => {
      const hooks = { PreToolUse: form };
      const { text } = repaired({
        settings: JSON.stringify(bare && Array.isArray(form) ? hooks : { hooks }, null, indent),
      });
      expect(JSON.parse(text)).toEqual({ hooks: { PreToolUse: [group] } });
    }),
    { seed: 6, numRuns: 60 },
  );
});

test("what would be a guess is left alone", () => {
  for (const example of [on("AfterToolUse", "true"), beforeBash("./elsewhere.sh"), on("PreToolUse", guard, "Shell")])
    expect(repaired(example).text).toBe(JSON.stringify(example.settings, null, 2));
});
