import { expect, test } from "vitest";
import { sandbox } from "../../../../test/support/box.ts";

test("a condition can spare automatic compaction, and one that cannot be checked refuses nothing", async () => {
  const box = sandbox();
  await box.trust(`compaction:
  keepTranscript: true
  refuseWhile: [{ name: busy, run: "true", trigger: manual }, { name: typo, run: no-such-program }]
`);
  const compact = (trigger) => box.hook({ hook_event_name: "PreCompact", trigger });

  expect((await compact("manual")).answer).toMatchObject({
    decision: "block",
    reason: expect.stringContaining("busy"),
  });
  expect((await compact("auto")).stdout).toBe("");
  const { answer } = await box.hook({ hook_event_name: "SessionStart", source: "compact" });
  expect(answer.systemMessage).toMatch(/"typo" exited 127.*transcript was not kept/s);
});
