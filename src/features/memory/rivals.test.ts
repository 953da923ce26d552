import { expect, test } from "vitest";
import { rivalsOf } from "./rivals.ts";

test.each([
  ["Use pnpm", "Use npm", true],
  ["We install with yarn.", "The package manager is pnpm, not yarn.", true],
  ["Indent with tabs.", "Two spaces, always.", true],
  ["The API listens on port 3000.", "The API listens on port 8080.", true],
  ["Always mock the clock in tests.", "Never mock the clock in tests.", true],
  ["Amounts are decimals.", "Amounts are whole cents, never floats.", true],
  ["Deploys go out on Fridays.", "No deploys on Fridays.", true],
  ["Use pnpm", "Use Postgres", false],
  ["Use pnpm for every workspace, not npm.", "The pnpm store is cached in CI by its lockfile.", false],
  ["Refunds take five days.", "Invoices are sent by the billing worker.", false],
])("%j and %j may disagree: %s", async (first, second, expected) => {
  const [older, newer] = [first, second].map((text, at) => ({ text, at, paths: [] }));
  expect(await rivalsOf(newer, [older])).toEqual(expected ? [older] : []);
});
