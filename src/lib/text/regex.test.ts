import { expect, test } from "vitest";
import { boundedRegex } from "./regex.ts";

test("a pattern that would backtrack for ever gives the right answer, or at worst fits", () => {
  const name = `mcp__${"a".repeat(60)}`;
  const fits = (source) => boundedRegex(source)?.(name);
  expect(["^mcp__(a+)+b$", "^mcp__(a|a)*$", `${".*".repeat(20)}b`, "(", "^(?!Read$).*"].map(fits)).toEqual([
    false,
    true,
    false,
    undefined,
    true,
  ]);
  expect(boundedRegex("^(?!Read$).*")?.("Read")).toBe(false);
  expect(fits("^mcp__(?=(a+)+b)")).toBe(true);
});
