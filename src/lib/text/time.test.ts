import { expect, test } from "vitest";
import { localDate, localTime } from "./time.ts";

test("a time is written as Sweden writes it, and one that is no time is no error", () => {
  const at = Date.UTC(2026, 2, 1, 23, 5, 9);
  expect(localTime(at)).toBe(new Date(at).toLocaleString("sv"));
  expect(localDate(at)).toBe(new Date(at).toLocaleDateString("sv"));
  expect(localTime(Number.NaN)).toBe("unknown");
});
