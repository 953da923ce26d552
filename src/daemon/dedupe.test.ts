import { expect, test } from "vitest";
import { deduplicate } from "./dedupe.ts";

const deliver = async (body, route, text, more = {}) =>
  (await deduplicate({ route, name: "PreToolUse", body, env: {}, ...more }, async () => ({ text, seen: {} }))).text;

test("the same event by a second route gets the first answer, and by the same route a new one", async () => {
  await deliver("a", "claude", "first");
  expect(await deliver("a", "claude", "second")).toBe("second");
  expect(await deliver("a", "claude:direct", "third")).toBe("second");
});

test("a request that opts out neither lends its answer nor borrows one", async () => {
  await deliver("b", "claude:direct", "without the environment", { dedupe: false });
  expect(await deliver("b", "claude", "with it")).toBe("with it");
  expect(await deliver("b", "claude:direct", "its own", { dedupe: false })).toBe("its own");
});
