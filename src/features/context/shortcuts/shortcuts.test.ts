import { appendFileSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../../../../test/support/box.ts";
import { ensureDaemon } from "../../../daemon/transport/socket/client.ts";

async function submit(box, prompt) {
  const { answer } = await box.hook({ hook_event_name: "UserPromptSubmit", prompt });
  return { toModel: answer?.hookSpecificOutput?.additionalContext, toUser: answer?.systemMessage };
}

test("only a word of its own is a shortcut, and a later layer's takes an earlier one's place", async () => {
  const box = sandbox();
  box.write(join(box.dirs.config, "config.yaml"), "shortcuts: { plan: { run: touch ran } }\n");
  await box.trust("shortcuts: { plan: Plan first. }\n");

  expect(await submit(box, "me@plan.io @plan/core @plan.md @planet `@plan` @other\n```\n@plan\n```")).toEqual({});
  expect((await submit(box, "(@Plan). @plan")).toModel).toBe("The user's shortcut @plan stands for:\nPlan first.");
  expect(await submit(box, "<task-notification>\n<result>See @plan now</result>")).toEqual({});
  expect(box.exists("ran")).toBe(false);
});

test("long texts share the room, a failing check's output counts, and what cannot be read is named", async () => {
  const box = sandbox();
  box.write("big.md", `\uFEFF${"word\r\n".repeat(50_000)}`);
  symlinkSync(box.write("../private", "PRIVATE"), join(box.project, "link.md"));
  await box.trust(
    "shortcuts: { a: { file: big.md }, b: { run: echo 1 failed; exit 1 }, c: { file: link.md }, d: { run: nope } }\n",
  );

  const { toModel, toUser } = await submit(box, "@a @b @c @d");
  expect(toModel).toMatch(/for:\nword\nword.*Read big.md for the rest.*exited 1:\n1 failed/s);
  expect(toModel.length).toBeLessThan(9000);
  expect(toModel).not.toContain("PRIVATE");
  expect(toUser).toMatch(/link.md leads out of the project.*`nope` exited 127/s);
});

test("@last-error reads only the end of a huge transcript, and masks secrets", async () => {
  const box = sandbox();
  expect((await submit(box, "@last-error")).toModel).toContain("No tool call or gate has failed");
  const file = box.write("../s1.jsonl", "");
  const line = (block) => `\n${JSON.stringify({ message: { content: [block] } })}`;
  truncateSync(file, 2 ** 30);
  appendFileSync(file, line({ type: "tool_use", id: "t1", name: "Bash", input: { command: "make" } }));
  appendFileSync(file, line({ type: "tool_result", tool_use_id: "t1", is_error: true, content: "bad token=abc12345" }));
  appendFileSync(file, line({ type: "tool_result", tool_use_id: "t2", is_error: false, content: "fine" }));

  expect((await submit(box, "@last-error")).toModel).toMatch(/of: make\nbad token=\*\*\*$/);
});

test("@last-error knows a failure that the transcript lacks", async () => {
  const box = sandbox();
  await ensureDaemon(box.env);
  await box.hook({
    hook_event_name: "PostToolUseFailure",
    tool_name: "Bash",
    tool_input: { command: "make" },
    error: "oops",
  });

  await expect
    .poll(async () => (await submit(box, "@last-error")).toModel, { timeout: 30_000 })
    .toMatch(/of: make\noops$/);
});
