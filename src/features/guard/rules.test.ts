import { afterAll, describe, expect, test } from "vitest";
import { busyProject, judged } from "../../../test/support/busy.ts";
import { builtInRules } from "./rules/index.ts";

const box = busyProject({ furnished: true });
afterAll(box.remove);

// These are not raised by a line alone, and have stories of their own in guard.test.ts and secrets/.
const withoutExamples = [
  "files.unsaved",
  "mcp.destroy",
  "secrets.unmasked",
  "secrets.leak",
  "secrets.likely-leak",
  "secrets.prompt",
];

test("every rule has an id of its own, and examples both ways", () => {
  expect(new Set(builtInRules.map(({ id }) => id)).size).toBe(builtInRules.length);
  const lacking = builtInRules.filter(({ stops, passes }) => !stops.length || !passes.length);
  expect(lacking.map(({ id }) => id)).toEqual(withoutExamples);
});

describe.each(builtInRules.filter(({ passes }) => passes.length))("$id", ({ id, verdict, stops, passes }) => {
  test.each(stops)("stops %s", async (line) => {
    const { findings } = await judged(box, line);
    expect(findings.map((finding) => `${finding.verdict} ${finding.rule}`)).toContain(`${verdict} ${id}`);
  });

  test.each(passes)("passes %s", async (line) => {
    expect((await judged(box, line)).findings.map(({ message }) => message)).toEqual([]);
  });
});
