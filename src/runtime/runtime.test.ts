import fc from "fast-check";
import { expect, test } from "vitest";
import { sandbox, shellEvent, verdictOf } from "../../test/support/box.ts";
import { allow, ask, block, deny, rewrite, tellModel, tellUser } from "../contract/answers.ts";
import { answer } from "./answer.ts";

const before = (name, handler, more = {}) => ({ name, on: { PreToolUse: handler }, ...more });

async function fire(box, features, event = shellEvent("ls")) {
  const answered = await answer(
    { route: "claude", body: box.eventText(event), env: box.env },
    { resident: false, features },
  );
  return { ...answered, verdict: verdictOf(answered.text), json: JSON.parse(answered.text || "{}") };
}

test("no objection means no output", async () => {
  expect((await fire(sandbox(), [before("quiet", () => {})])).text).toBe("");
});

test("the strictest answer wins in any order, and every reason for it is kept", async () => {
  const box = sandbox();
  const makers = { deny, ask, allow };
  await fc.assert(
    fc.asyncProperty(fc.array(fc.constantFrom("deny", "ask", "allow"), { minLength: 1 }), async (kinds) => {
      const { verdict, json } = await fire(
        box,
        kinds.map((kind, index) => before(`hook${index}`, () => makers[kind](`reason ${index}.`))),
      );
      expect(verdict).toBe(["deny", "ask", "allow"].find((kind) => kinds.includes(kind)));
      kinds.forEach((kind, index) => {
        if (kind === verdict) expect(json.hookSpecificOutput.permissionDecisionReason).toContain(`reason ${index}.`);
      });
    }),
    { seed: 1, numRuns: 50 },
  );
});

test("a rewritten call is judged again, and an allow of the old one lapses", async () => {
  const box = sandbox();
  const guard = before("guard", ({ call }) => (call.command.includes("rm") ? deny("No.") : undefined));
  const rewriter = (command) =>
    before("rewriter", ({ call }) => (call.command === "ls" ? [allow("Fine."), rewrite({ command })] : undefined));

  expect((await fire(box, [guard, rewriter("rm x")])).verdict).toBe("deny");
  expect((await fire(box, [guard, rewriter("ls -l")])).json.hookSpecificOutput).toEqual({
    hookEventName: "PreToolUse",
    updatedInput: { command: "ls -l" },
  });
  expect((await fire(box, [before("endless", ({ call }) => rewrite({ command: `x${call.command}` }))])).verdict).toBe(
    "ask",
  );
});

test.each([
  ["throws", () => JSON.parse("{")],
  ["misses its deadline", () => new Promise(() => {})],
  ["gives an answer that the event lacks", () => block("No.")],
])("a hook that %s asks if it is a guard, and otherwise is skipped with one notice", async (_, handler) => {
  const box = sandbox();
  const optional = [before("optional", handler, { deadlineMs: 20 }), before("next", () => tellModel("Still here."))];

  expect((await fire(box, [before("guard", handler, { deadlineMs: 20, onFailure: "ask" })])).verdict).toBe("ask");
  const [first, second] = [await fire(box, optional), await fire(box, optional)];
  expect(first).toMatchObject({ verdict: "pass", json: { systemMessage: expect.stringContaining("optional") } });
  expect(second.json).toEqual({
    hookSpecificOutput: { hookEventName: "PreToolUse", additionalContext: "Still here." },
  });
});

test("settling can replace an ask, and never a deny", async () => {
  const box = sandbox();
  const approver = { name: "approver", settle: { PreToolUse: () => allow("Approved.") } };

  expect((await fire(box, [before("guard", () => ask("Sure?")), approver])).verdict).toBe("allow");
  expect((await fire(box, [before("guard", () => deny("No.")), approver])).verdict).toBe("deny");
});

test("each reader gets its own text, and the model's stays under the host's cap", async () => {
  const { json } = await fire(sandbox(), [
    before("talker", () => [tellModel("x".repeat(20_000)), tellUser("For you.")]),
  ]);
  expect(json.hookSpecificOutput.additionalContext.length).toBeLessThan(10_000);
  expect(json.systemMessage).toBe("For you.");
});

test("state is kept apart by session and agent", async () => {
  const box = sandbox();
  const counter = before("counter", async ({ state }) => {
    const count = ((await state.get("count")) ?? 0) + 1;
    await state.set("count", count);
    return tellUser(String(count));
  });
  const counts = [];
  for (const fields of [{}, {}, { session_id: "other" }, { agent_id: "a1" }]) {
    counts.push((await fire(box, [counter], { ...shellEvent("ls"), ...fields })).json.systemMessage);
  }
  expect(counts).toEqual(["1", "2", "1", "1"]);
});

test.each([
  ["empty", "", "ask"],
  ["cut off", '{"hook_event_name":"PreToolUse","tool_name":"Ba', "ask"],
  ["no object", "[1]", "ask"],
  ["a call without its command", { ...shellEvent(""), tool_input: {} }, "ask"],
  ["oversize", shellEvent("x".repeat(17 * 2 ** 20)), "ask"],
  ["a cut-off stop", '{"hook_event_name":"Stop","last_assistant_message":"do', "pass"],
  ["a stop whose transcript is no path", { hook_event_name: "Stop", session_id: "s", transcript_path: 7 }, "pass"],
  ["of an unknown kind", { hook_event_name: "SomethingNew" }, "pass"],
  ["after a byte order mark", `\ufeff${JSON.stringify(shellEvent("ls"))}\r\n`, "pass"],
])("an event that is %s gets the verdict it should", async (_, event, verdict) => {
  expect((await fire(sandbox(), [], event)).verdict).toBe(verdict);
});
