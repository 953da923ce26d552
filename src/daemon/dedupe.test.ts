import { expect, test } from "vitest";
import { sandbox } from "../../test/support/box.ts";
import { deduplicate, deduplicateByClaim } from "./dedupe.ts";

const deliver = async (body, route, text, more = {}) =>
  (await deduplicate({ route, name: "PreToolUse", body, env: {}, ...more }, async () => ({ text, seen: {} }))).text;

test("the same event by a second entry gets the first answer, and by the same entry a new one", async () => {
  await deliver("a", "claude", "first");
  expect(await deliver("a", "claude:direct", "second")).toBe("second");
  expect(await deliver("a", "claude:project", "third")).toBe("second");
});

test("a request that opts out neither lends its answer nor borrows one", async () => {
  await deliver("b", "claude:mod", "without the environment", { dedupe: false });
  expect(await deliver("b", "claude", "with it")).toBe("with it");
  expect(await deliver("b", "claude:mod", "its own", { dedupe: false })).toBe("its own");
});

test("with no daemon, a duplicate waits for the first answer, even in a daemon that came up since", async () => {
  const { env } = sandbox();
  const send = async (by, body, route, text, answers = []) => {
    const answer = async () => ({ text: await text, seen: { outcome: { answers } } });
    return (await by({ route, name: "PreToolUse", body, env }, answer)).text;
  };
  for (const [body, second] of Object.entries({ c: deduplicateByClaim, d: deduplicate })) {
    const slow = new Promise((resolve) => setTimeout(resolve, 50, "first"));
    const both = [send(deduplicateByClaim, body, "claude", slow), send(second, body, "claude:project", "second")];
    expect(await Promise.all(both)).toEqual(["first", "first"]);
  }

  await send(deduplicateByClaim, "e", "claude", "a file's content", [{ kind: "rewrite" }]);
  expect(await send(deduplicateByClaim, "e", "claude:project", "its own")).toBe("its own");
});
